#include "ir/onnx/model_opset.h"

#include "ir/onnx/importer/graph_reader.h"
#include "ir/onnx/proto/message.h"

namespace tgauge {

int model_opset(std::string_view model) {
  onnx::ModelProto parsed;
  proto::parse(model, parsed);
  return importer::supported_opset(parsed);
}

}  // namespace tgauge
