tgauge_library(fuzz
  PUBLIC tgauge_triage
  PRIVATE nlohmann_json::nlohmann_json protobuf::libprotobuf Threads::Threads)
target_compile_definitions(tgauge_fuzz PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)

# libFuzzer sees only its own process, so its entries link the built-in compiler.
if(TGAUGE_BUILTIN)
  add_subdirectory(guided)
endif()
