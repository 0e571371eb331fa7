#include "ir/onnx/importer/opaque.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/onnx/importer/source.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

/// Keeps the nodes that the graph's outputs need, so that a failure further on doesn't matter.
void drop_dead_nodes(onnx::GraphProto& graph) {
  std::unordered_map<std::string_view, int> producers;
  for (int position = 0; position < graph.node_size(); ++position) {
    for (const std::string& name : graph.node(position).output()) producers[name] = position;
  }
  producers.erase("");
  std::set<int> live;
  const Names outputs = output_names(graph);
  for (proto::Strings pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const auto producer = producers.find(pending.back());
    pending.pop_back();
    if (producer == producers.end() || !live.insert(producer->second).second) continue;
    std::ranges::move(proto::reads_of(graph.node(producer->second)), std::back_inserter(pending));
  }
  google::protobuf::RepeatedPtrField<onnx::NodeProto> kept;
  for (const int position : live) kept.Add()->Swap(graph.mutable_node(position));
  graph.mutable_node()->Swap(&kept);
}

}  // namespace

bool can_be_opaque(const onnx::ModelProto& model, const onnx::NodeProto& node) {
  const auto defines_it = [&](const onnx::FunctionProto& function) {
    return function.name() == node.op_type() && function.domain() == node.domain();
  };
  const auto reaches_outside = [](const onnx::AttributeProto& attr) {
    return attr.has_g() || attr.graphs_size() > 0 || attr.t().external_data_size() > 0;
  };
  return node.output_size() > 0 && std::ranges::count(node.output(), "") == 0 &&
         std::ranges::none_of(model.functions(), defines_it) &&
         std::ranges::none_of(node.attribute(), reaches_outside);
}

Observations observe(const onnx::ModelProto& model, const std::set<int>& positions,
                     const std::vector<BoundInput>& inputs, const fs::path& folder,
                     const Observer& observer) {
  onnx::ModelProto probe = model;
  onnx::GraphProto& graph = *probe.mutable_graph();
  graph.clear_output();
  for (const int position : positions) {
    for (const std::string& name : graph.node(position).output())
      graph.add_output()->set_name(name);
  }
  drop_dead_nodes(graph);
  move_external_data_in(graph, folder);

  std::vector<NamedTensor> given;
  given.reserve(inputs.size());
  for (const BoundInput& input : inputs) given.push_back({input.name, *input.data});
  const std::vector<Tensor> values = observer(proto::serialised(probe), given, graph.output_size());

  Observations observations;
  auto value = values.begin();
  for (const int position : positions) {
    const int count = model.graph().node(position).output_size();
    observations[position].assign(value, value + count);
    value += count;
  }
  return observations;
}

std::vector<size_t> outputs_after(const std::set<int>& nodes, const onnx::GraphProto& graph) {
  if (nodes.empty()) return {};
  std::unordered_set<std::string_view> reached;
  const auto is_reached = [&](const std::string& name) {
    return !name.empty() && reached.contains(name);
  };
  // The nodes may come in any order.
  size_t before = 0;
  do {
    before = reached.size();
    for (int position = 0; position < graph.node_size(); ++position) {
      const onnx::NodeProto& node = graph.node(position);
      if (nodes.contains(position) || std::ranges::any_of(proto::reads_of(node), is_reached))
        reached.insert(node.output().begin(), node.output().end());
    }
  } while (reached.size() > before);
  std::vector<size_t> outputs;
  for (int i = 0; i < graph.output_size(); ++i) {
    if (is_reached(graph.output(i).name())) outputs.push_back(i);
  }
  return outputs;
}

ShapesByName observed_shapes(const onnx::ModelProto& model, const std::set<std::string>& names,
                             std::vector<BoundInput> inputs, const fs::path& folder,
                             const Observer& observer) {
  std::set<int> positions;
  for (int position = 0; position < model.graph().node_size(); ++position) {
    if (names.contains(model.graph().node(position).output(0))) positions.insert(position);
  }
  for (BoundInput& input : inputs) {
    if (!input.data) input.data = Tensor::filled(input.type, 0);
  }
  ShapesByName shapes;
  try {
    for (const auto& [position, results] : observe(model, positions, inputs, folder, observer))
      shapes[model.graph().node(position).output(0)] = results.front().shape();
  } catch (const std::runtime_error&) {
    return {};  // The zeros may be at fault. If not, running the whole model shows why.
  }
  return shapes;
}

ValueIds add_opaque(const onnx::ModelProto& model, const onnx::NodeProto& node,
                    const ValueIds& operands, const std::vector<Tensor>& observed, Draft& draft) {
  onnx::NodeProto attributes;
  *attributes.mutable_attribute() = node.attribute();
  Attrs attrs{{"op", node.op_type()},
              {"attributes", to_hex(proto::serialised(attributes))},
              {"results", std::ssize(observed)}};
  for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
    if (node.domain().empty() || entry.domain() != node.domain()) continue;
    attrs["domain"] = entry.domain();
    attrs["version"] = entry.version();
  }
  ValueIds all;
  for (const Tensor& result : observed) all.push_back(draft.constant(result));
  all.insert(all.end(), operands.begin(), operands.end());
  return draft.add(Operation(Op::Opaque, std::move(attrs)), std::move(all),
                   {{node.output().begin(), node.output().end()}, node.name()});
}

}  // namespace tgauge::importer
