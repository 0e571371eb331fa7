#include "ir/graph/gradient.h"

#include <algorithm>
#include <set>

#include "ir/base/error.h"
#include "ir/graph/naming.h"
#include "ir/graph/rewriter.h"

namespace tgauge {

const Node* gradient_node(const Graph& graph) {
  const auto found =
      std::ranges::find(graph.nodes(), Op::Gradient, [](const Node& node) { return node.op.id(); });
  return found == graph.nodes().end() ? nullptr : &*found;
}

GradientOperands::GradientOperands(const Node& node) {
  const ValueIds& operands = node.operands;
  const int64_t count = node.op.integer("of");
  values.assign(operands.begin(), operands.begin() + count);
  seeds.assign(operands.begin() + count, operands.begin() + (2 * count));
  inputs.assign(operands.begin() + (2 * count), operands.end());
}

void check_gradient(const Graph& graph, const Node& node) {
  const GradientOperands operands(node);
  require(gradient_node(graph) == nullptr,
          "a case has at most one Gradient node; give that one all the values and inputs");
  std::set<ValueId> seen;
  for (const ValueId id : operands.inputs) {
    require(graph.value(id).role == Role::Input && seen.insert(id).second,
            "the operands after the seeds must be different inputs of the graph");
  }
}

std::vector<bool> varying_values(const Graph& graph, const GradientOperands& operands) {
  std::vector<bool> varies(graph.values().size());
  std::vector<bool> matters(varies.size());
  const auto spread = [&](std::vector<bool>& marks, const ValueIds& from, const ValueIds& to) {
    if (std::ranges::none_of(from,
                             [&](ValueId id) { return id != kOmitted && marks[index_of(id)]; }))
      return;
    for (const ValueId id : to) {
      if (id != kOmitted && is_float(graph.type(id).dtype)) marks[index_of(id)] = true;
    }
  };
  for (const ValueId id : operands.inputs) varies[index_of(id)] = is_float(graph.type(id).dtype);
  for (const ValueId id : operands.values) matters[index_of(id)] = true;
  const std::vector<Node>& nodes = graph.nodes();
  for (const Node& node : nodes) {
    if (!stops_gradient(node)) spread(varies, node.operands, node.results);
  }
  for (size_t i = nodes.size(); i-- > 0;) {
    if (!stops_gradient(nodes[i])) spread(matters, nodes[i].results, nodes[i].operands);
  }
  for (size_t id = 0; id < varies.size(); ++id)
    varies[id] = varies[id] && matters[id] && graph.values()[id].type.size() > 0;
  return varies;
}

Tensor varied_seed(const std::string& /*name*/, const TensorType& type) {
  constexpr std::array kCycle = {1.0, -0.5, 2.0, 0.75, -1.25, 1.5, -3.0};
  Reals values(type.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = kCycle[i % kCycle.size()];
  return Tensor::from_reals(type, values);
}

Graph with_gradient(const Graph& graph, const SeedSource& seed, Attrs attrs) {
  const Graph named = with_names(graph);
  ValueIds values;
  for (const ValueId id : named.outputs()) {
    if (is_float(named.type(id).dtype) && std::ranges::count(values, id) == 0) values.push_back(id);
  }
  GradientOperands wanted(values, named.inputs());
  const std::vector<bool> varies = varying_values(named, wanted);
  for (ValueIds* ids : {&wanted.values, &wanted.inputs})
    std::erase_if(*ids, [&](ValueId id) { return !varies[index_of(id)]; });
  require(!wanted.values.empty() && !wanted.inputs.empty(),
          "no float output depends on an element of a float input, so there is no gradient; drop "
          "--grad");

  Rewriter rewriter(named);
  Builder& builder = rewriter.builder();
  rewriter.keep_inputs();
  for (const Node& node : named.nodes()) rewriter.copy(node);
  ValueIds operands = rewriter[wanted.values];
  for (const ValueId id : wanted.values) {
    const Value& value = named.value(id);
    operands.push_back(builder.input(seed(value.name, value.type), value.name + ".seed"));
  }
  Naming naming;
  for (const ValueId id : wanted.inputs) {
    operands.push_back(rewriter[id]);
    naming.results.push_back(named.value(id).name + ".grad");
  }
  attrs.erase("of");
  if (wanted.values.size() > 1) attrs["of"] = std::ssize(wanted.values);
  ValueIds outputs = rewriter[named.outputs()];
  std::ranges::copy(builder.add(Operation(Op::Gradient, std::move(attrs)), operands, naming),
                    std::back_inserter(outputs));
  return std::move(builder).finish(std::move(outputs));
}

Graph forward_part(const Graph& graph) {
  return cone_of(graph, GradientOperands(*gradient_node(graph)).values, UnusedInputs::Drop);
}

}  // namespace tgauge
