#include "ir/onnx/importer/graph_reader.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/ordering.h"
#include "ir/graph/printer.h"
#include "ir/onnx/importer/translation.h"

namespace tgauge::importer {
namespace {

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

/// Such a node would be read as ONNX's op, and a compiler might run the function.
void refuse_redefined_ops(const onnx::ModelProto& model) {
  std::unordered_set<std::string_view> redefined;
  for (const onnx::FunctionProto& function : model.functions()) {
    if (is_default_domain(function.domain())) redefined.insert(function.name());
  }
  for (const onnx::NodeProto& node : model.graph().node()) {
    if (!is_lacked(node) && redefined.contains(node.op_type())) {
      unsupported(
          "a function of the model that redefines the op {} is not supported; inline it with "
          "onnx.inliner",
          in_quotes(node.op_type()));
    }
  }
}

class GraphReader {
 public:
  GraphReader(const onnx::ModelProto& model, int opset, const Observations& opaque, Draft& draft)
      : model_(model), opset_(opset), opaque_(opaque), draft_(draft) {}

  void read_leaves(const onnx::GraphProto& graph, const std::vector<BoundInput>& inputs) {
    std::unordered_set<std::string_view> overridden;
    for (const BoundInput& input : inputs) {
      at_place("input " + in_quotes(input.name),
               [&] { define(input.name, draft_.input(input.type, input.data, input.name)); });
      overridden.insert(input.name);
    }
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      if (overridden.contains(tensor.name())) continue;
      at_place("initializer " + in_quotes(tensor.name()),
               [&] { define(tensor.name(), draft_.constant(tensor, tensor.name())); });
    }
  }

  void read_nodes(const onnx::GraphProto& graph) {
    std::vector<NodeLinks> links;
    for (const onnx::NodeProto& node : graph.node()) {
      links.push_back({{node.input().begin(), node.input().end()},
                       {node.output().begin(), node.output().end()}});
    }
    for (const size_t position : runnable_order(links)) {
      const int at = static_cast<int>(position);
      const onnx::NodeProto& node = graph.node(at);
      try {
        at_place(describe_node(position, node.op_type(), node.name()), [&] { read_node(at); });
      } catch (const UnsupportedError& error) {
        throw UnsupportedNode(error.what(), at);
      }
    }
  }

  ValueId read_output(const onnx::ValueInfoProto& output) {
    ValueId& id = look_up(output.name());
    check_declared_type(output, draft_.type(id), "the graph gives it");
    // A folded Dropout has left the value under another name.
    if (draft_.graph().value(id).name != output.name()) {
      id = draft_.add(Operation(Op::Identity), {id}, {{output.name()}}).front();
    }
    return id;
  }

 private:
  void define(std::string_view name, ValueId id) {
    require(!name.empty(), "a name can't be empty");
    if (!ids_.emplace(name, id).second) {
      reject("{} is defined twice; give each value its own name", in_quotes(name));
    }
  }

  ValueId& look_up(std::string_view name) {
    const auto found = ids_.find(name);
    if (found == ids_.end()) {
      reject("nothing defines {}; add it as an input, an initializer or a node's output",
             in_quotes(name));
    }
    return found->second;
  }

  void read_node(int position) {
    const onnx::NodeProto& node = model_.graph().node(position);
    ValueIds operands;
    for (const std::string& name : node.input()) {
      operands.push_back(name.empty() ? kOmitted : look_up(name));
    }
    const ValueIds results = opaque_.contains(position)
                                 ? add_opaque(model_, node, operands, opaque_.at(position), draft_)
                                 : translate(ModelNode(node, std::move(operands), opset_), draft_);
    for (int i = 0; i < std::ssize(results); ++i) {
      if (!node.output(i).empty()) define(node.output(i), results[i]);
    }
  }

  const onnx::ModelProto& model_;
  int opset_;
  const Observations& opaque_;
  Draft& draft_;
  std::unordered_map<std::string_view, ValueId> ids_;
};

}  // namespace

bool is_lacked(const onnx::NodeProto& node) {
  return !is_default_domain(node.domain()) || !can_translate(node.op_type());
}

void refuse_lacked_ops(const onnx::GraphProto& graph) {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> lacked;
  std::string first;
  for (int position = 0; position < graph.node_size() && lacked.size() < kMostNamed; ++position) {
    const onnx::NodeProto& node = graph.node(position);
    if (!is_lacked(node)) continue;
    require(!node.op_type().empty(), "node {} has no op; export the model again", position);
    if (lacked.empty()) first = describe_node(position, node.op_type(), node.name());
    const std::string name =
        in_quotes(node.op_type()) +
        (is_default_domain(node.domain()) ? "" : " of the domain " + in_quotes(node.domain()));
    if (std::ranges::count(lacked, name) == 0) lacked.push_back(name);
  }
  if (lacked.size() == 1) unsupported("{}: the op {} is not supported", first, lacked.front());
  if (!lacked.empty()) unsupported("{}: the ops {} are not supported", first, join(lacked));
}

int supported_opset(const onnx::ModelProto& model) {
  const onnx::GraphProto& graph = model.graph();
  require(model.has_graph(), "it holds no graph, so it is truncated or not an ONNX model");
  require(graph.node_size() <= limits::kNodes,
          "the graph has {} nodes, above the limit of {}; split it", graph.node_size(),
          limits::kNodes);
  if (graph.sparse_initializer_size() > 0) {
    unsupported("initializer {}: a sparse tensor is not supported",
                in_quotes(graph.sparse_initializer(0).values().name()));
  }

  // Models name their opset from IR version 3 on.
  int64_t opset = model.ir_version() == 1 || model.ir_version() == 2 ? 1 : 0;
  for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
    if (is_default_domain(entry.domain())) opset = std::max(opset, entry.version());
  }
  if (opset == 0) refuse_lacked_ops(graph);  // A model of another domain alone needs none.
  require(opset > 0, "it names no ONNX opset, and may be truncated; export it again");
  if (opset > limits::kNewestOpset) {
    unsupported(
        "opset {} is not supported, since its ops may have changed; export the model at opset {} "
        "or below",
        opset, limits::kNewestOpset);
  }
  refuse_redefined_ops(model);
  return static_cast<int>(opset);
}

ValueIds read_graph(const onnx::ModelProto& model, int opset, const std::vector<BoundInput>& inputs,
                    const Observations& opaque, Draft& draft) {
  const onnx::GraphProto& graph = model.graph();
  GraphReader reader(model, opset, opaque, draft);
  reader.read_leaves(graph, inputs);
  reader.read_nodes(graph);
  require(graph.output_size() > 0, "the graph has no outputs; declare at least one");
  ValueIds outputs;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    at_place("output " + in_quotes(output.name()),
             [&] { outputs.push_back(reader.read_output(output)); });
  }
  return outputs;
}

}  // namespace tgauge::importer
