tgauge_library(fuzz
  PUBLIC tgauge_triage
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

# libFuzzer sees only its own process, so its entries link the built-in compiler.
if(TGAUGE_BUILTIN)
  add_subdirectory(guided)
endif()
