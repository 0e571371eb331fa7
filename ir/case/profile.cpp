#include "ir/case/profile.h"

#include <algorithm>

#include "ir/ops/disputes.h"

namespace tgauge {
namespace {

bool among(const Attr& value, const std::vector<Attr>& allowed) {
  const auto listed = [&](const Attr& entry) { return std::ranges::count(allowed, entry) > 0; };
  if (listed(value)) return true;
  const auto* ints = std::get_if<Ints>(&value);
  return ints != nullptr && std::ranges::all_of(*ints, listed);
}

/// What an attribute that is left out amounts to, where the op table has no fixed default for it.
std::optional<Attr> implied(const Graph& graph, const Node& node, std::string_view attr) {
  if (attr == "steps") return Ints(node.op.ints("starts").size(), 1);
  if (node.op.def().find_attr("kernel_shape") == nullptr) return std::nullopt;
  const size_t axes = graph.type(node.operands[0]).shape.size() - 2;
  if (attr == "strides" || attr == "dilations") return Ints(axes, 1);
  if (attr == "output_padding") return Ints(axes, 0);
  if (attr == "pads" && !node.op.choice("auto_pad").starts_with("SAME")) return Ints(2 * axes, 0);
  if (attr != "kernel_shape") return std::nullopt;
  const Shape& weights = graph.type(node.operands[node.op.is(Op::QLinearConv) ? 3 : 1]).shape;
  return Ints(weights.begin() + 2, weights.end());
}

/// Conditions, indices and integer sums have dtypes that their op leaves no choice in.
bool has_fixed_dtype(const Node& node, DType result) {
  constexpr DTypeSet kFixed{DType::Bool, DType::I32, DType::I64};
  return kFixed.contains(result) && !node.op.is(Op::Cast);
}

}  // namespace

bool Profile::allows(const OpDef& op) const {
  return op.is_listed() && (ops.empty() || ops.contains(op.name)) &&
         !excluded_ops.contains(op.name) &&
         !op.dtypes_in(opset.value_or(limits::kNewestOpset)).empty();
}

bool Profile::allows(DType dtype) const {
  return dtypes.contains(dtype) || (is_narrow(dtype) && dtypes == kAnyDType);
}

DTypeSet Profile::dtypes_of(const OpDef& op) const {
  if (!allows(op)) return {};
  const int version = opset.value_or(gaps ? gaps->newest_opset : limits::kNewestOpset);
  return (op.dtypes_in(version) & dtypes) - dtypes_broken_in_onnx(op, version) -
         (gaps ? gaps->lacked_dtypes(op, opset) : DTypeSet());
}

bool Profile::admits(const Graph& graph, const Node& node) const {
  const OpDef& def = node.op.def();
  if (def.origin == OpOrigin::Import) return ops.empty() || ops.contains(def.onnx_name);
  // It computes with the ops and the dtypes of the earlier nodes.
  if (def.reads_whole_graph) return true;
  // Lists of ops and opsets are about ONNX's ops.
  if (def.origin != OpOrigin::Own && (!allows(def) || (opset && first_opset(graph, node) > *opset)))
    return false;
  for (int64_t i = 0; i < std::ssize(node.operands); ++i) {
    if (!node.has_operand(i)) continue;
    const TensorType& type = graph.type(node.operands[i]);
    const bool exempt = std::ranges::count(def.auxiliary_operands, i) > 0 ||
                        (!node.op.bodies().empty() && has_fixed_dtype(node, type.dtype));
    if (type.rank() > max_rank || (!exempt && !allows(type.dtype))) return false;
  }
  for (const ValueId id : node.results) {
    const TensorType& type = graph.type(id);
    if (type.rank() > max_rank) return false;
    if (!allows(type.dtype) && !has_fixed_dtype(node, type.dtype)) return false;
  }
  if (gaps && gaps->lacks(graph, node)) return false;
  const auto limited = attrs.find(def.name);
  return limited == attrs.end() || std::ranges::all_of(limited->second, [&](const auto& limit) {
           const auto& [attr, allowed] = limit;
           if (const Attr* value = node.op.find(attr)) return among(*value, allowed);
           const std::optional<Attr> value = implied(graph, node, attr);
           return !value || allowed.empty() || among(*value, allowed);
         });
}

bool Profile::admits(const Graph& graph) const {
  return std::ranges::all_of(graph.nodes(), [&](const Node& node) { return admits(graph, node); });
}

}  // namespace tgauge
