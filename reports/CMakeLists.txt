tgauge_library(reports PUBLIC tgauge_corpus PRIVATE nlohmann_json::nlohmann_json)
