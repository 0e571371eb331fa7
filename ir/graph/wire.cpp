#include "ir/graph/wire.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"

namespace tgauge {

Wire Wire::then(Op op, const Wires& others, Attrs attrs) const {
  ValueIds operands{id_};
  for (const Wire& other : others) operands.push_back(other.id());
  return {*builder_, builder_->add(op, std::move(operands), std::move(attrs))};
}

Wire Wire::numbers(Shape shape, const Reals& values) const {
  const DType wanted = dtype();
  const bool held = !is_float(wanted) || std::ranges::all_of(values, [&](double value) {
    return nearest_in(wanted, value) == value;
  });
  return constant(Tensor::from_reals({held ? wanted : DType::F64, std::move(shape)}, values))
      .cast(wanted);
}

Wire Wire::positions(int64_t count, int64_t axis, int64_t rank) const {
  Shape shape(rank - axis, 1);
  shape.front() = count;
  return constant(Tensor::from_ints(count_up(0, count)).reshaped(std::move(shape)));
}

Wire Wire::move_axis(int64_t from, int64_t to) const {
  if (from == to) return *this;
  Ints perm = count_up(0, rank());
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return transpose(std::move(perm));
}

Wire concat(Wires parts, int64_t axis) {
  std::erase_if(parts, [](const Wire& part) { return !part; });
  if (parts.size() == 1) return parts.front();
  return parts.front().then(Op::Concat, {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

Wire Wire::cast(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  return then(Op::Cast, {}, {{"to", std::string(to_string(dtype))}});
}

Wire Wire::reshape(const Shape& shape) const {
  if (shape == this->shape()) return *this;
  Attrs attrs{{"shape", shape}};
  if (element_count(shape) == 0) attrs["allowzero"] = 1;
  return then(Op::Reshape, {}, std::move(attrs));
}

Wire Wire::expand(const Shape& shape) const {
  return shape == this->shape() ? *this : then(Op::Expand, {}, {{"shape", shape}});
}

Wire Wire::transpose(Ints perm) const {
  return then(Op::Transpose, {}, {{"perm", std::move(perm)}});
}

Wire Wire::slice(int64_t axis, int64_t start, int64_t end) const {
  return then(Op::Slice, {}, {{"axes", Ints{axis}}, {"starts", Ints{start}}, {"ends", Ints{end}}});
}

Wire Wire::reduce(Op op, Ints axes, bool keep_dims) const {
  Attrs attrs{{"keepdims", keep_dims ? 1 : 0}};
  if (axes.empty()) {
    attrs["noop_with_empty_axes"] = 1;
  } else {
    attrs["axes"] = std::move(axes);
  }
  return then(op, {}, std::move(attrs));
}

Wire Wire::along(int64_t axis, int64_t rank) const {
  Shape shape(rank - axis, 1);
  shape.front() = type().size();
  return reshape(shape);
}

Graph expansion_of(const Graph& graph, const Node& node) {
  if (!node.op.def().is_composite())
    unsupported("the op {} is not supported", in_quotes(node.op.name()));
  Builder builder;
  Wires operands;
  for (const ValueId id : node.operands) {
    operands.emplace_back(builder, id == kOmitted ? id : builder.parameter(graph.type(id)));
  }
  const Wires results = node.op.def().expand(Expansion(graph.call(node), std::move(operands)));
  ValueIds outputs;
  for (size_t i = 0; i < node.results.size(); ++i) {
    if (results[i].type() != graph.type(node.results[i])) {
      broken(fmt::format("the expansion of {} has the wrong type", node.op.name()));
    }
    outputs.push_back(results[i].id());
  }
  Graph expansion = std::move(builder).finish(std::move(outputs));
  return results.size() > node.results.size() ? pruned(expansion, UnusedInputs::Keep) : expansion;
}

Graph count_of(const Operation& op, const std::vector<std::optional<Tensor>>& operands) {
  Builder builder;
  Wires wires;
  std::vector<const TensorType*> types;
  for (const std::optional<Tensor>& operand : operands) {
    wires.emplace_back(builder, operand ? builder.input(*operand) : kOmitted);
    types.push_back(operand ? &operand->type() : nullptr);
  }
  const Call call(op, std::move(types));
  infer_types(call);
  const ValueId count = op.def().count(Expansion(call, std::move(wires))).id();
  return pruned(std::move(builder).finish({count}), UnusedInputs::Drop);
}

}  // namespace tgauge
