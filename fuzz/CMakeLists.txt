tgauge_library(fuzz
  PUBLIC tgauge_check tgauge_corpus tgauge_reduce
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
set_source_files_properties(guided/in_process.cpp PROPERTIES COMPILE_OPTIONS -isystem${LLVM_INCLUDE_DIRS})

add_subdirectory(guided)
