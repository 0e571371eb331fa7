#include <bit>
#include <cmath>

#include "lowering/simplify/rules.h"

namespace tgauge {
namespace {

bool is_splat(const Wire& x, double value) {
  const std::optional<Tensor> element = splat_of(x);
  return element && element->real(0) == value;
}

/// A constant that a rule drops may have been what gave the result its shape.
Wire stretched(const Match& match, const Wire& x) { return x.expand(match.result.shape); }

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

Wire cancel_negations(const Match& match) {
  const std::optional<Producer> first = producer_of(match[0], {Op::Neg});
  return first ? (*first)[0] : Wire();
}

// A float may be a NaN or an infinity, so these two are for integers.

Wire cancel_difference(const Match& match) {
  const bool cancels = match[0].id() == match[1].id() && !is_float(match.result.dtype);
  return cancels ? stretched(match, match[0].scalar(0)) : Wire();
}

Wire multiply_by_zero(const Match& match) {
  const bool vanishes =
      !is_float(match.result.dtype) && (is_splat(match[0], 0) || is_splat(match[1], 0));
  return vanishes ? stretched(match, match[0].scalar(0)) : Wire();
}

/// Exact for a power of two. Any other divisor costs a second rounding.
template <bool Exact>
Wire multiply_by_reciprocal(const Match& match) {
  const std::optional<Tensor> divisor = splat_of(match[1]);
  if (!divisor || !is_float(divisor->dtype())) return {};
  int exponent = 0;
  const bool is_legal = Exact ? std::abs(std::frexp(divisor->real(0), &exponent)) == 0.5
                              : match.options.contract.may_use_reciprocal();
  const double reciprocal = nearest_in(divisor->dtype(), 1 / divisor->real(0));
  const FloatFormat& format = float_format(divisor->dtype());
  const bool normal =
      std::abs(reciprocal) >= format.min_normal && std::abs(reciprocal) <= format.max_finite;
  return is_legal && normal ? stretched(match, match[0] * reciprocal) : Wire();
}

/// (x + a) + b as x + (a + b), and the same for products.
Wire gather_constants(const Match& match) {
  const std::optional<Producer> first = producer_of(match[0], {match.op.id()});
  const bool is_legal = !is_float(match.result.dtype) ||
                        (match.allows(Term::Reassociation) && match.allows(Term::RangeGuard)) ||
                        match.options.fault == Fault::ReassociateUnderStrict;
  if (!first || !is_legal || constant_of((*first)[1]) == nullptr ||
      constant_of(match[1]) == nullptr || constant_of((*first)[0]) != nullptr) {
    return {};
  }
  return (*first)[0].then(match.op.id(), {(*first)[1].then(match.op.id(), {match[1]})});
}

/// A product is rounded correctly, which no bound on a power's error can be tighter than.
Wire square(const Match& match) {
  return is_splat(match[1], 2) ? stretched(match, match[0] * match[0]) : Wire();
}

bool holds_all_of(DType wide, DType narrow) {
  if (!is_float(wide))
    return !is_float(narrow) && lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
  if (!is_float(narrow)) return false;
  return byte_size(wide) > byte_size(narrow);
}

Wire merge_casts(const Match& match) {
  const std::optional<Producer> first = producer_of(match[0], {Op::Cast});
  if (!first) return {};
  const bool is_exact = holds_all_of(match[0].dtype(), (*first)[0].dtype());
  return is_exact || match.options.fault == Fault::CastSkipsNarrowing
             ? (*first)[0].cast(match.result.dtype)
             : Wire();
}

/// k, for an integer constant 2^k above 1.
std::optional<int> exact_log2(const Wire& x) {
  const std::optional<Tensor> element = splat_of(x);
  if (!element || is_float(x.dtype()) || element->integer(0) < 2) return std::nullopt;
  const auto value = static_cast<uint64_t>(element->integer(0));
  return std::has_single_bit(value) ? std::optional(std::countr_zero(value)) : std::nullopt;
}

Wire integer_like(const Wire& x, Wide value) {
  return x.constant(Tensor::from_integers({x.dtype(), {}}, std::span(&value, 1)));
}

Wire shifted_right(const Wire& x, int bits) {
  return x.then(Op::BitShift, {integer_like(x, bits)}, {{"direction", "RIGHT"}});
}

Wire divide_by_shifting(const Match& match) {
  const std::optional<int> bits = exact_log2(match[1]);
  if (!bits) return {};
  Wire x = match[0];
  if (is_signed(x.dtype())) {
    // A shift rounds down and Div towards zero, so a negative x first gains 2^k - 1.
    const Wire sign = shifted_right(x, bit_width(x.dtype()) - 1);
    x = x + sign.then(Op::BitwiseAnd, {integer_like(x, (Wide{1} << *bits) - 1)});
  }
  return stretched(match, shifted_right(x, *bits));
}

Wire divide_by_bare_shift(const Match& match) {
  const std::optional<int> bits = exact_log2(match[1]);
  return bits ? stretched(match, shifted_right(match[0], *bits)) : Wire();
}

}  // namespace

Rules algebra_rules() {
  return {
      // The wrong rules come first, so that they win over the right ones.
      {"0 - x = x", {Op::Sub}, drop_left<0>, Fault::SubFromZero},
      {"x / 2^k = x >> k", {Op::Div}, divide_by_bare_shift, Fault::DivByShift},

      {"x + 0, x - 0", {Op::Add, Op::Sub}, drop_right<0>},
      {"0 + x", {Op::Add}, drop_left<0>},
      {"x * 1, x / 1", {Op::Mul, Op::Div}, drop_right<1>},
      {"1 * x", {Op::Mul}, drop_left<1>},
      {"0 - x", {Op::Sub}, negate},
      {"-(-x)", {Op::Neg}, cancel_negations},
      {"integer x - x", {Op::Sub}, cancel_difference},
      {"integer x * 0", {Op::Mul}, multiply_by_zero},
      {"float / 2^k", {Op::Div}, multiply_by_reciprocal<true>},
      {"float / c", {Op::Div}, multiply_by_reciprocal<false>},
      {"integer / 2^k", {Op::Div}, divide_by_shifting},
      {"gather constants", {Op::Add, Op::Mul}, gather_constants},
      {"x ^ 2", {Op::Pow}, square},
      {"cast of a widening cast", {Op::Cast}, merge_casts},
  };
}

}  // namespace tgauge
