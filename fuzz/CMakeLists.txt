tgauge_library(fuzz
  PUBLIC tgauge_check tgauge_corpus tgauge_reduce
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
