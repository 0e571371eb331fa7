#include "ir/onnx/declarations.h"

#include <algorithm>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/printer.h"
#include "ir/onnx/importer/graph_reader.h"
#include "ir/onnx/importer/signature.h"
#include "ir/onnx/importer/source.h"
#include "ir/onnx/proto/message.h"

namespace tgauge {
namespace {

onnx::ModelProto parsed(const std::string& bytes) {
  onnx::ModelProto model;
  proto::parse(bytes, model);
  return model;
}

std::vector<bool> after_lacked_ops(const onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> reached;
  const auto is_reached = [&](const std::string& name) {
    return !name.empty() && reached.contains(name);
  };
  // The nodes may come in any order.
  size_t before = 0;
  do {
    before = reached.size();
    for (const onnx::NodeProto& node : graph.node()) {
      if (importer::is_lacked(node) || std::ranges::any_of(node.input(), is_reached))
        reached.insert(node.output().begin(), node.output().end());
    }
  } while (reached.size() > before);
  std::vector<bool> outputs;
  for (const onnx::ValueInfoProto& output : graph.output())
    outputs.push_back(is_reached(output.name()));
  return outputs;
}

}  // namespace

std::string self_contained_model(const fs::path& path) {
  onnx::ModelProto model = parsed(read_file(path, limits::kOnnxBytes));
  importer::move_external_data_in(*model.mutable_graph(), fs::absolute(path).parent_path());
  return proto::serialised(model);
}

std::vector<bool> outputs_after_lacked_ops(const std::string& model) {
  return after_lacked_ops(parsed(model).graph());
}

std::optional<std::string> contradicted_declaration(const std::string& model,
                                                    const std::vector<Tensor>& answer) {
  const onnx::ModelProto read = parsed(model);
  const std::vector<bool> is_unknown = after_lacked_ops(read.graph());
  for (int i = 0; i < std::ssize(is_unknown); ++i) {
    if (!is_unknown[i]) continue;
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
  for (const ValueId id : graph.outputs()) signature.add_output()->set_name(names[index_of(id)]);
  return importer::bind_outputs(signature, given);
}

}  // namespace tgauge
