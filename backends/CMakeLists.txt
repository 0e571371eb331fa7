# The simulator uses nothing else of ours, and also goes into a stand-in for the driver.
add_subdirectory(simulator)

# One shared libLLVM links in a moment, so only a program that asks for it gets the static parts.
file(GLOB static_llvm ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(APPEND static_llvm -l:libz.so.1 -l:libzstd.so.1)
set(llvm "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_LLVM>>,${static_llvm},LLVM>")
tgauge_library(backends PUBLIC tgauge_ir tgauge_lowering PRIVATE tgauge_simulator ${CMAKE_DL_LIBS} Threads::Threads "${llvm}" nlohmann_json::nlohmann_json)
target_include_directories(tgauge_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

file(GLOB_RECURSE python_sources RELATIVE ${PROJECT_SOURCE_DIR}/python CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/python/*.py)
list(FILTER python_sources EXCLUDE REGEX "^tgauge_(cases|cluster)/")
foreach(path ${python_sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/${path})
  file(READ ${PROJECT_SOURCE_DIR}/python/${path} text)
  string(APPEND python_entries "{\"${path}\", R\"python(${text})python\"},\n")
endforeach()
configure_file(outside/python_files.cpp.in python_files.cpp @ONLY)
target_sources(tgauge_backends PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/python_files.cpp)

# For checkout.cpp. It isn't installed, so an installed program never looks into a checkout.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.venv ${PROJECT_BINARY_DIR}/.checkout-venv SYMBOLIC)
