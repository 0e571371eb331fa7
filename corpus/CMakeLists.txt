tgauge_library(corpus PUBLIC tgauge_ir PRIVATE nlohmann_json::nlohmann_json SQLiteCpp)
