# One shared libLLVM links in a moment, where its static parts take many seconds.
tgauge_library(backends PUBLIC tgauge_ir PRIVATE tgauge_lowering LLVM)
target_include_directories(tgauge_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
