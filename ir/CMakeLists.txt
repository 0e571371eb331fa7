tgauge_library(ir
  PUBLIC fmt::fmt
  PRIVATE Boost::headers nlohmann_json::nlohmann_json protobuf::libprotobuf
          ${ONNX_PROTO_LIBRARY} ${ZIP_LIBRARY})
target_compile_definitions(tgauge_ir PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
set_source_files_properties(case/case.cpp PROPERTIES COMPILE_DEFINITIONS TGAUGE_VERSION="${PROJECT_VERSION}")
