#include "ir/ops/geometry.h"
#include "lowering/simplify/rules.h"

namespace tgauge {
namespace {

/// For ops that can change nothing without changing the type.
Wire drop_if_same_type(const Match& match) {
  return match[0].type() == match.result ? match[0] : Wire();
}

Wire drop_if_alone(const Match& match) { return match.operands.size() == 1 ? match[0] : Wire(); }

Call unary_call(const Operation& op, const Wire& x) {
  return x.builder().graph().call(op, {x.id()});
}

Wire drop_whole_slice(const Match& match) {
  const auto in_order = [](const SliceAxis& axis) { return axis.step == 1 || axis.count <= 1; };
  return std::ranges::all_of(slice_axes(unary_call(match.op, match[0])), in_order)
             ? drop_if_same_type(match)
             : Wire();
}

Wire drop_empty_pad(const Match& match) {
  const auto is_zero = [](int64_t amount) { return amount == 0; };
  return std::ranges::all_of(match.op.ints("pads"), is_zero) ? match[0] : Wire();
}

Wire drop_identity_transpose(const Match& match) {
  return std::ranges::is_sorted(permutation(unary_call(match.op, match[0]))) ? match[0] : Wire();
}

Wire merge_reshapes(const Match& match) {
  const std::optional<Producer> first = producer_of(match[0], {Op::Reshape});
  return first ? (*first)[0].reshape(match.result.shape) : Wire();
}

Wire merge_transposes(const Match& match) {
  const std::optional<Producer> first = producer_of(match[0], {Op::Transpose});
  if (!first) return {};
  Ints earlier = permutation(unary_call(first->op, (*first)[0]));
  Ints later = permutation(unary_call(match.op, match[0]));
  if (match.options.fault == Fault::TransposeMergeOrder) std::swap(earlier, later);
  for (int64_t& axis : later) axis = earlier[axis];
  return (*first)[0].transpose(later).reshape(match.result.shape);
}

}  // namespace

Rules view_rules() {
  return {
      {"same type", {Op::Cast, Op::Reshape, Op::Expand}, drop_if_same_type},
      {"one operand", {Op::Concat, Op::Min, Op::Max}, drop_if_alone},
      {"whole slice", {Op::Slice}, drop_whole_slice},
      {"empty pad", {Op::Pad}, drop_empty_pad},
      {"identity transpose", {Op::Transpose}, drop_identity_transpose},
      {"reshape of a reshape", {Op::Reshape}, merge_reshapes},
      {"transpose of a transpose", {Op::Transpose}, merge_transposes},
  };
}

}  // namespace tgauge
