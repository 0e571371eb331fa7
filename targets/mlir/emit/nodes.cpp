#include "targets/mlir/emit/nodes.h"

#include "ir/base/error.h"
#include "ir/graph/wire.h"

namespace tgauge::mlir {
namespace {

Ssas emit_node(Writer& out, const Graph& graph, const Node& node, Ssas operands) {
  if (is_loops(node)) return emit_routine(out, node.op.program(), operands);
  if (node.results.size() == 1 && !is_gradient(node)) {
    const Site site{out, graph, node, graph.call(node), operands, graph.type(node.results.front())};
    if (site.result.size() == 0) return {out.empty(site.result)};
    for (const auto emit : {emit_movement, emit_reducing, emit_window, emit_elementwise}) {
      if (std::optional<Ssa> result = emit(site)) return {std::move(*result)};
    }
  }
  if (node.op.def().expand == nullptr) unsupported("{} has no translation to MLIR", node.op.name());
  std::erase_if(operands, [](const Ssa& operand) { return operand.name.empty(); });
  return emit_graph(out, expansion_of(graph, node), operands);
}

}  // namespace

Ssas emit_graph(Writer& out, const Graph& graph, const Ssas& inputs) {
  Ssas values(graph.values().size());
  const auto bind = [&](const ValueIds& ids, const Ssas& emitted) {
    for (size_t i = 0; i < ids.size(); ++i) values[index_of(ids[i])] = emitted[i];
  };
  const auto look_up = [&](const ValueIds& ids) {
    Ssas found;
    for (const ValueId id : ids) found.push_back(id == kOmitted ? Ssa() : values[index_of(id)]);
    return found;
  };
  bind(graph.inputs(), inputs);
  for (const ValueId id : graph.constants()) bind({id}, {out.constant(graph.data(id))});
  for (const Node& node : graph.nodes())
    bind(node.results, emit_node(out, graph, node, look_up(node.operands)));
  return look_up(graph.outputs());
}

}  // namespace tgauge::mlir
