#include "targets/mlir/emit/nodes.h"

#include "ir/base/error.h"
#include "ir/graph/wire.h"

namespace tgauge::mlir {
namespace {

Ssas emit_loop_program(Writer& out, const Node& node, const Ssas& operands) {
  return emit_routine(out, node.op.program(), operands);
}

Ssas untranslated(Writer& /*out*/, const Node& node, const Ssas& /*operands*/) {
  unsupported("{} has no translation to MLIR", node.op.name());
}

Ssas emit_node(Writer& out, const Graph& graph, const Node& node, Ssas operands) {
  const OpDef& def = node.op.def();
  const auto* row = def.is_composite() ? emitters().find(def) : &emitters().at(def);
  if (const auto* emit = std::get_if<NodeEmitter>(row)) return (*emit)(out, node, operands);
  const TensorType& result = graph.type(node.results.front());
  if (node.results.size() == 1 && result.size() == 0) return {out.empty(result)};
  if (const auto* emit = std::get_if<SiteEmitter>(row)) {
    if (std::optional<Ssa> emitted =
            (*emit)({out, graph, node, graph.call(node), operands, result}))
      return {std::move(*emitted)};
  }
  std::erase_if(operands, [](const Ssa& operand) { return operand.name.empty(); });
  return emit_graph(out, expansion_of(graph, node), operands);
}

}  // namespace

const Emitters& emitters() {
  static const Emitters table{elementwise_emitters(),
                              movement_emitters(),
                              reducing_emitters(),
                              window_emitters(),
                              {"targets/mlir/emit/nodes.cpp",
                               {{{Op::Loops}, emit_loop_program},
                                {{Op::Opaque, Op::Gradient, Op::BitCast}, untranslated}}}};
  return table;
}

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
