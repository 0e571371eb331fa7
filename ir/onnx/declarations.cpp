#include "ir/onnx/declarations.h"

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/printer.h"
#include "ir/onnx/importer/graph_reader.h"
#include "ir/onnx/importer/signature.h"
#include "ir/onnx/importer/source.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge {

std::string self_contained_model(const fs::path& path) {
  onnx::ModelProto model = proto::parsed_model(read_file(path, limits::kOnnxBytes));
  importer::move_external_data_in(*model.mutable_graph(), fs::absolute(path).parent_path());
  return proto::serialised(model);
}

int model_opset(const std::string& model) {
  return importer::supported_opset(proto::parsed_model(model));
}

int output_count(const std::string& model) {
  return proto::parsed_model(model).graph().output_size();
}

std::optional<std::string> contradicted_declaration(const std::string& model,
                                                    const std::vector<Tensor>& answer) {
  const onnx::ModelProto read = proto::parsed_model(model);
  for (int i = 0; i < read.graph().output_size(); ++i) {
    const onnx::ValueInfoProto& output = read.graph().output(i);
    try {
      importer::check_declared_type(output, answer[i].type(), "the answer has");
    } catch (const InputError&) {
      return fmt::format("output {} is {}, which is not the type that the model declares",
                         in_quotes(output.name()), to_string(answer[i].type()));
    }
  }
  return std::nullopt;
}

std::vector<Tensor> in_output_order(const Graph& graph, const std::vector<NamedTensor>& given) {
  const std::vector<std::string> names = value_names(graph);
  onnx::GraphProto signature;
  for (const ValueId id : graph.outputs())
    proto::declare(*signature.add_output(), names[index_of(id)], graph.type(id));
  return importer::bind_outputs(signature, given);
}

}  // namespace tgauge
