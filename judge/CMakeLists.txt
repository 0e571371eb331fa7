tgauge_library(judge PUBLIC tgauge_fuzz PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
# For SHA-256. The library itself comes with the backends.
target_include_directories(tgauge_judge SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
