#include "lowering/simplify/rules.h"

#include <bit>
#include <cmath>

#include "ir/ops/geometry.h"
#include "lowering/splat.h"

namespace tgauge {
namespace {

std::optional<Tensor> splat(const Wire& x) { return splat_of(x.builder().graph(), x.id()); }

bool is_splat(const Wire& x, double value) {
  const std::optional<Tensor> element = splat(x);
  return element && element->real(0) == value;
}

/// The first operand of the `op` node that makes `x`, or a false wire.
Wire operand_of(std::string_view op, const Wire& x) {
  const Node* node = x.builder().graph().producer(x.id(), op);
  return node != nullptr ? Wire(x.builder(), node->operands.front()) : Wire();
}

/// A constant that a rule drops may have been what gave the result its shape.
Wire stretched(const Match& match, const Wire& x) { return x.expand(match.result.shape); }

// Arithmetic

template <int Neutral>
Wire drop_right(const Match& match) {
  return is_splat(match[1], Neutral) ? stretched(match, match[0]) : Wire();
}

template <int Neutral>
Wire drop_left(const Match& match) {
  return is_splat(match[0], Neutral) ? stretched(match, match[1]) : Wire();
}

Wire negate(const Match& match) {
  const bool has_neg = !kUnsigned.contains(match.result.dtype);
  return has_neg && is_splat(match[0], 0) ? stretched(match, -match[1]) : Wire();
}

Wire cancel_negations(const Match& match) { return operand_of("Neg", match[0]); }

Wire multiply_by_reciprocal(const Match& match) {
  const std::optional<Tensor> divisor = splat(match[1]);
  if (!divisor || !is_float(divisor->dtype())) return {};
  int exponent = 0;
  if (std::abs(std::frexp(divisor->real(0), &exponent)) != 0.5) return {};
  const double reciprocal = 1 / divisor->real(0);
  const FloatFormat& format = float_format(divisor->dtype());
  const bool normal =
      std::abs(reciprocal) >= format.min_normal && std::abs(reciprocal) <= format.max_finite;
  return normal ? stretched(match, match[0] * reciprocal) : Wire();
}

/// k, for an integer constant 2^k above 1.
std::optional<int> exact_log2(const Wire& x) {
  const std::optional<Tensor> element = splat(x);
  if (!element || is_float(x.dtype()) || element->integer(0) < 2) return std::nullopt;
  const auto value = static_cast<uint64_t>(element->integer(0));
  return std::has_single_bit(value) ? std::optional(std::countr_zero(value)) : std::nullopt;
}

Wire integer_like(const Wire& x, Wide value) {
  return x.constant(Tensor::from_integers({x.dtype(), {}}, std::span(&value, 1)));
}

Wire shifted_right(const Wire& x, int bits) {
  return x.then("BitShift", {integer_like(x, bits)}, {{"direction", "RIGHT"}});
}

Wire divide_by_shifting(const Match& match) {
  const std::optional<int> bits = exact_log2(match[1]);
  if (!bits) return {};
  Wire x = match[0];
  if (is_signed(x.dtype())) {
    // A shift rounds down and Div towards zero, so a negative x first gains 2^k - 1.
    const Wire sign = shifted_right(x, bit_width(x.dtype()) - 1);
    x = x + sign.then("BitwiseAnd", {integer_like(x, (Wide{1} << *bits) - 1)});
  }
  return stretched(match, shifted_right(x, *bits));
}

// Views

/// For ops that can change nothing without changing the type.
Wire drop_if_same_type(const Match& match) {
  return match[0].type() == match.result ? match[0] : Wire();
}

Wire drop_if_alone(const Match& match) { return match.operands.size() == 1 ? match[0] : Wire(); }

Call unary_call(const Match& match) {
  return match[0].builder().graph().call(match.op, {match[0].id()});
}

Wire drop_whole_slice(const Match& match) {
  const auto in_order = [](const SliceAxis& axis) { return axis.step == 1 || axis.count <= 1; };
  return std::ranges::all_of(slice_axes(unary_call(match)), in_order) ? drop_if_same_type(match)
                                                                      : Wire();
}

Wire drop_empty_pad(const Match& match) {
  const auto is_zero = [](int64_t amount) { return amount == 0; };
  return std::ranges::all_of(match.op.ints("pads"), is_zero) ? match[0] : Wire();
}

Wire drop_identity_transpose(const Match& match) {
  return std::ranges::is_sorted(permutation(unary_call(match))) ? match[0] : Wire();
}

Wire merge_reshapes(const Match& match) {
  const Wire source = operand_of("Reshape", match[0]);
  return source ? source.reshape(match.result.shape) : Wire();
}

/// The permutation of the Transpose that makes `x`.
Ints permutation_behind(const Wire& x) {
  const Graph& graph = x.builder().graph();
  return permutation(graph.call(*graph.producer(x.id())));
}

/// The one permutation that transposes by `first`, then by `second`.
Ints composed(const Ints& first, Ints second) {
  for (int64_t& axis : second) axis = first[axis];
  return second;
}

Wire merge_transposes(const Match& match) {
  const Wire source = operand_of("Transpose", match[0]);
  if (!source) return {};
  return source.transpose(composed(permutation_behind(match[0]), permutation(unary_call(match))));
}

// Planted faults

Wire merge_transposes_backwards(const Match& match) {
  const Wire source = operand_of("Transpose", match[0]);
  if (!source) return {};
  const Ints perm = composed(permutation(unary_call(match)), permutation_behind(match[0]));
  return source.transpose(perm).reshape(match.result.shape);
}

Wire divide_by_bare_shift(const Match& match) {
  const std::optional<int> bits = exact_log2(match[1]);
  return bits ? stretched(match, shifted_right(match[0], *bits)) : Wire();
}

}  // namespace

const std::vector<Rule>& simplifier_rules() {
  using enum Primitive;
  static const std::vector<Rule> rules = {
      // The wrong rules come first, so that they win over the right ones.
      {"0 - x = x", {Sub}, drop_left<0>, Fault::SubFromZero},
      {"transposes commute", {Transpose}, merge_transposes_backwards, Fault::TransposeMergeOrder},
      {"x / 2^k = x >> k", {Div}, divide_by_bare_shift, Fault::DivByShift},

      {"x + 0, x - 0", {Add, Sub}, drop_right<0>},
      {"0 + x", {Add}, drop_left<0>},
      {"x * 1, x / 1", {Mul, Div}, drop_right<1>},
      {"1 * x", {Mul}, drop_left<1>},
      {"0 - x", {Sub}, negate},
      {"-(-x)", {Neg}, cancel_negations},
      {"float / 2^k", {Div}, multiply_by_reciprocal},
      {"integer / 2^k", {Div}, divide_by_shifting},

      {"same type", {Cast, Reshape, Expand}, drop_if_same_type},
      {"one operand", {Concat, Min, Max}, drop_if_alone},
      {"whole slice", {Slice}, drop_whole_slice},
      {"empty pad", {Pad}, drop_empty_pad},
      {"identity transpose", {Transpose}, drop_identity_transpose},
      {"reshape of a reshape", {Reshape}, merge_reshapes},
      {"transpose of a transpose", {Transpose}, merge_transposes},
  };
  return rules;
}

}  // namespace tgauge
