tgauge_library(judge PUBLIC tgauge_fuzz PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${DIGEST_LIBRARY})
