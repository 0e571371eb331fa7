#include "ir/onnx/importer/source.h"

#include <algorithm>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge::importer {
namespace {

using NameSet = std::unordered_set<std::string_view>;

/// Whether there was anything to remove.
template <class Message>
bool remove_named(google::protobuf::RepeatedPtrField<Message>& messages, const NameSet& names) {
  const auto end = std::remove_if(messages.begin(), messages.end(),
                                  [&](const Message& one) { return names.contains(one.name()); });
  const bool found = end != messages.end();
  messages.erase(end, messages.end());
  return found;
}

/// Whether the model had to change.
bool match_inputs(onnx::ModelProto& model, const Draft::Finished& imported) {
  onnx::GraphProto& graph = *model.mutable_graph();
  NameSet frozen;
  for (const NamedTensor& input : imported.frozen_inputs) frozen.insert(input.name);
  NameSet supplied = frozen;
  for (const ValueId id : imported.graph.inputs()) supplied.insert(imported.graph.value(id).name);

  const bool overridden = remove_named(*graph.mutable_initializer(), supplied);
  for (const auto& [name, data] : imported.frozen_inputs) {
    *graph.add_initializer() = proto::encode(data, name);
  }
  // Until IR version 4, every initializer is listed as an input.
  if (model.ir_version() >= 4) remove_named(*graph.mutable_input(), frozen);
  return overridden || !frozen.empty();
}

std::vector<onnx::TensorProto*> external_tensors(onnx::GraphProto& graph) {
  std::vector<onnx::TensorProto*> tensors;
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    if (proto::is_external(tensor)) tensors.push_back(&tensor);
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attr : *node.mutable_attribute()) {
      if (proto::is_external(attr.t())) tensors.push_back(attr.mutable_t());
      if (attr.has_g())
        std::ranges::copy(external_tensors(*attr.mutable_g()), std::back_inserter(tensors));
    }
  }
  return tensors;
}

}  // namespace

void move_external_data_in(onnx::GraphProto& graph, const fs::path& folder) {
  for (onnx::TensorProto* tensor : external_tensors(graph)) {
    at_place("tensor " + in_quotes(tensor->name()),
             [&] { *tensor = proto::encode(proto::decode(*tensor, folder), tensor->name()); });
  }
}

std::shared_ptr<const std::string> runnable_source(std::string bytes, onnx::ModelProto model,
                                                   const Draft::Finished& imported,
                                                   const fs::path& folder) {
  const bool changed = match_inputs(model, imported);
  const std::vector<onnx::TensorProto*> external = external_tensors(*model.mutable_graph());
  if (!changed && external.empty()) return std::make_shared<const std::string>(std::move(bytes));

  auto size = static_cast<int64_t>(model.ByteSizeLong());
  for (const onnx::TensorProto* tensor : external) size += proto::type_of(*tensor).bytes();
  if (size > limits::kOnnxBytes) return nullptr;
  move_external_data_in(*model.mutable_graph(), folder);
  return std::make_shared<const std::string>(proto::serialised(model));
}

}  // namespace tgauge::importer
