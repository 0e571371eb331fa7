# One shared libLLVM links in a moment, so only a program that asks for it gets the static parts.
file(GLOB static_llvm ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(APPEND static_llvm -l:libz.so.1 -l:libzstd.so.1)
set(llvm "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_LLVM>>,${static_llvm},LLVM>")
tgauge_library(backends
  PUBLIC tgauge_lowering tgauge_targets
  PRIVATE tgauge_simulator ${CMAKE_DL_LIBS} Threads::Threads "${llvm}" nlohmann_json::nlohmann_json)
target_include_directories(tgauge_backends SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})

add_library(builtin_main OBJECT worker/main.cpp)
target_link_libraries(builtin_main PUBLIC tgauge_backends)

add_executable(tgauge-builtin)
target_link_libraries(tgauge-builtin PRIVATE builtin_main)
set_target_properties(tgauge-builtin PROPERTIES STATIC_LLVM ${TGAUGE_STATIC_LLVM})

# The same program for a machine without LLVM.
add_executable(tgauge-builtin-standalone EXCLUDE_FROM_ALL)
target_link_libraries(tgauge-builtin-standalone PRIVATE builtin_main)
set_target_properties(tgauge-builtin-standalone PROPERTIES STATIC_LLVM ON)
target_link_options(builtin_main INTERFACE -Wl,--gc-sections)
