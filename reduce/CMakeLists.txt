tgauge_library(reduce PUBLIC tgauge_reference PRIVATE protobuf::libprotobuf Threads::Threads)
target_compile_definitions(tgauge_reduce PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
