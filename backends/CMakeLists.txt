# One shared libLLVM links in a moment, so only a program that asks for it gets the static parts.
file(GLOB static_llvm ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(APPEND static_llvm -l:libz.so.1 -l:libzstd.so.1)
set(llvm "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_LLVM>>,${static_llvm},LLVM>")
tgauge_library(backends PUBLIC tgauge_ir tgauge_lowering tgauge_targets PRIVATE tgauge_simulator ${CMAKE_DL_LIBS} Threads::Threads "${llvm}" nlohmann_json::nlohmann_json)
target_include_directories(tgauge_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
