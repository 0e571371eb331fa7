# One shared libLLVM links in a moment, where its static parts take many seconds.
tgauge_library(backends PUBLIC tgauge_ir tgauge_lowering PRIVATE Threads::Threads LLVM nlohmann_json::nlohmann_json)
target_include_directories(tgauge_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

file(GLOB_RECURSE python_sources RELATIVE ${PROJECT_SOURCE_DIR}/python CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/python/*.py)
foreach(path ${python_sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/${path})
  file(READ ${PROJECT_SOURCE_DIR}/python/${path} text)
  string(APPEND python_entries "{\"${path}\", R\"python(${text})python\"},\n")
endforeach()
configure_file(outside/python_files.cpp.in python_files.cpp @ONLY)
target_sources(tgauge_backends PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/python_files.cpp)
