#include "ir/graph/rewriter.h"

#include "ir/base/error.h"
#include "ir/graph/wire.h"

namespace tgauge {
namespace {

ValueIds add_expansion(Builder& builder, const Graph& body, const ValueIds& operands,
                       const std::function<bool(const OpDef&)>& again) {
  ValueIds mapped(body.values().size());
  auto parameter = body.inputs().begin();
  for (const ValueId id : operands) {
    if (id != kOmitted) mapped[index_of(*parameter++)] = id;
  }
  for (const ValueId id : body.constants()) mapped[index_of(id)] = builder.constant(body.data(id));
  const auto translate = [&](ValueIds ids) {
    for (ValueId& id : ids) id = id == kOmitted ? id : mapped[index_of(id)];
    return ids;
  };
  for (const Node& node : body.nodes()) {
    const OpDef& def = node.op.def();
    const ValueIds results =
        def.is_composite() && again(def)
            ? add_expansion(builder, expansion_of(body, node), translate(node.operands), again)
            : builder.add(node.op, translate(node.operands));
    for (size_t i = 0; i < results.size(); ++i) mapped[index_of(node.results[i])] = results[i];
  }
  return translate(body.outputs());
}

}  // namespace

ValueId Rewriter::operator[](ValueId old) {
  if (old == kOmitted) return old;
  ValueId& mapped = mapped_[index_of(old)];
  if (mapped != kOmitted) return mapped;
  const Value& value = source_.value(old);
  invariant(value.role != Role::Result, "a rewrite uses a result that it has dropped");
  if (!value.data) return mapped = builder_.parameter(value.type);
  return mapped = value.role == Role::Input ? builder_.input(*value.data, value.name)
                                            : builder_.constant(*value.data, value.name);
}

ValueIds Rewriter::operator[](const ValueIds& old) {
  ValueIds ids;
  ids.reserve(old.size());
  for (const ValueId id : old) ids.push_back((*this)[id]);
  return ids;
}

void Rewriter::keep_inputs() { (*this)[source_.inputs()]; }

void Rewriter::replace(const ValueIds& old, const ValueIds& with) {
  for (size_t i = 0; i < old.size(); ++i) replace(old[i], with[i]);
}

void Rewriter::copy(const Node& node, Operation op) {
  Naming naming{.node = node.name};
  for (const ValueId id : node.results) naming.results.push_back(source_.value(id).name);
  replace(node.results, builder_.add(std::move(op), (*this)[node.operands], std::move(naming)));
}

void Rewriter::expand(const Node& node, const std::function<bool(const OpDef&)>& again) {
  replace(node.results,
          add_expansion(builder_, expansion_of(source_, node), (*this)[node.operands], again));
}

Graph Rewriter::finish(const ValueIds& old_outputs) && {
  ValueIds outputs = (*this)[old_outputs];
  return std::move(builder_).finish(std::move(outputs));
}

Graph cone_of(const Graph& graph, const ValueIds& outputs, UnusedInputs unused) {
  const std::vector<bool> needed = needed_for(graph, outputs);
  Rewriter rewriter(graph);
  for (const ValueId id : graph.inputs()) {
    if (unused == UnusedInputs::Keep || needed[index_of(id)]) rewriter[id];
  }
  for (const Node& node : graph.nodes()) {
    if (needed[index_of(node.results.front())]) rewriter.copy(node);
  }
  return std::move(rewriter).finish(outputs);
}

Graph without_composites(const Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  for (const Node& node : graph.nodes()) {
    if (node.op.def().is_composite()) {
      rewriter.expand(node, [](const OpDef&) { return true; });
    } else {
      rewriter.copy(node);
    }
  }
  return std::move(rewriter).finish();
}

Graph with_inputs(const Graph& graph, const std::vector<Tensor>& inputs) {
  Rewriter rewriter(graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = graph.inputs()[i];
    rewriter.replace(id, rewriter.builder().input(inputs[i], graph.value(id).name));
  }
  for (const Node& node : graph.nodes()) rewriter.copy(node);
  return std::move(rewriter).finish();
}

}  // namespace tgauge
