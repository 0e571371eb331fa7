#include "tests/legal/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace tgauge::testing {
namespace {

long double ulp(const FloatFormat& format, long double value) {
  const int exponent =
      value == 0 ? format.min_exponent : std::max(std::ilogb(value), format.min_exponent);
  return std::scalbn(1.0L, exponent - format.precision + 1);
}

}  // namespace

long double LooseArithmetic::round_to(const FloatFormat& format, long double value) {
  if (&format == &kF32Format) return static_cast<float>(value);
  if (&format == &kF64Format) return static_cast<double>(value);
  if (!std::isfinite(value)) return value;
  const long double step = ulp(format, value);
  const long double nearest = std::rint(value / step) * step;
  return std::abs(nearest) > format.max_finite ? std::copysign(HUGE_VALL, value) : nearest;
}

void LooseArithmetic::begin_node(DType dtype, bool may_reassociate) {
  dtype_ = dtype;
  format_ = &float_format(dtype);
  if (contract_.allows(Term::ExcessPrecision) && random_.below(3) == 0) {
    const std::array<const FloatFormat*, 3> wider = {nullptr, &kF64Format, &kF32Format};
    format_ = wider[random_.below(kHalves.contains(dtype) ? 3 : 2)];
  }
  flushes_ = contract_.may_flush() && coin();
  reassociates_ = may_reassociate && contract_.allows(Term::Reassociation) && coin();
  uses_tensor_cores_ = dtype == DType::F32 && contract_.allows(Term::ReducedMultiply) && coin();
  error_sign_ = static_cast<int>(random_.below(3)) - 1;
}

long double LooseArithmetic::round(long double value) {
  if (format_ != nullptr) value = round_to(*format_, value);
  return flushes_ && std::abs(value) < float_format(dtype_).min_normal ? std::copysign(0.0L, value)
                                                                       : value;
}

long double LooseArithmetic::operand(Number x) const {
  return flushes_ && std::abs(value(x)) < float_format(dtype_).min_normal ? 0 : value(x);
}

auto LooseArithmetic::leaf(long double value) -> Number {
  nodes_.push_back({value});
  return std::ssize(nodes_) - 1;
}

auto LooseArithmetic::make(Kind kind, Number a, Number b) -> Number {
  nodes_.push_back(
      {round(kind == Kind::Sum ? operand(a) + operand(b) : operand(a) * operand(b)), kind, a, b});
  return std::ssize(nodes_) - 1;
}

auto LooseArithmetic::negate(Number x) -> Number {
  const Expression e = nodes_[x];
  // Only shallow expressions keep their shape, or this would copy whole regions.
  if (e.kind == Kind::Leaf || nodes_[e.left].kind != Kind::Leaf ||
      nodes_[e.right].kind != Kind::Leaf)
    return leaf(-e.value);
  const Number left = negate(e.left);
  const Number right = e.kind == Kind::Sum ? negate(e.right) : e.right;
  nodes_.push_back({-e.value, e.kind, left, right});
  return std::ssize(nodes_) - 1;
}

auto LooseArithmetic::add(Number a, Number b, int depth) -> Number {
  if (!rewrites(depth)) return make(Kind::Sum, a, b);
  if (coin()) std::swap(a, b);
  Expression x = nodes_[a];
  const Expression y = nodes_[b];
  if (coin()) std::swap(x.left, x.right);
  if (x.kind == Kind::Sum) return make(Kind::Sum, x.left, add(x.right, b, depth - 1));
  if (x.kind == Kind::Product && y.kind == Kind::Product &&
      (x.left == y.left || x.left == y.right)) {
    return make(Kind::Product, x.left,
                add(x.right, x.left == y.left ? y.right : y.left, depth - 1));
  }
  return make(Kind::Sum, a, b);
}

auto LooseArithmetic::multiply(Number a, Number b, int depth) -> Number {
  if (!rewrites(depth)) return make(Kind::Product, a, b);
  if (coin()) std::swap(a, b);
  Expression x = nodes_[a];
  if (coin()) std::swap(x.left, x.right);
  if (x.kind == Kind::Product) return make(Kind::Product, x.left, multiply(x.right, b, depth - 1));
  if (x.kind == Kind::Leaf) return make(Kind::Product, a, b);
  const Number first = multiply(x.left, b, depth - 1);
  return make(Kind::Sum, first, multiply(x.right, b, depth - 1));
}

auto LooseArithmetic::divide(Number a, Number b) -> Number {
  if (contract_.may_use_reciprocal() && coin()) return multiply(a, rounded(1 / operand(b)));
  return rounded(operand(a) / operand(b));
}

auto LooseArithmetic::as_multiplied(Number x) -> Number {
  if (!uses_tensor_cores_) return x;
  const bool is_tf32 = contract_.multiply_format == MultiplyFormat::TF32;
  return leaf(round_to(is_tf32 ? kTF32Format : kBF16Format, value(x)));
}

auto LooseArithmetic::fold(std::vector<Number> terms, const std::vector<Number>& factors,
                           bool is_product, bool has_accumulator) -> Number {
  if (terms.empty()) return leaf(is_product ? 1 : 0);
  const DType own = dtype_;
  const FloatFormat* const own_format = format_;
  const bool reassociated = reassociates_;
  const bool widened = has_accumulator && contract_.accumulator(own) != own;
  if (widened) {
    format_ = &float_format(dtype_ = contract_.accumulator(own));
    reassociates_ = false;
  }

  const FloatFormat* const sum_format = format_;
  if (contract_.allows(Term::ExcessPrecision) && coin()) format_ = nullptr;  // FMA
  for (size_t i = 0; i < factors.size(); ++i) {
    const Number left = as_multiplied(terms[i]);
    terms[i] = multiply(left, as_multiplied(factors[i]), 1);
  }
  format_ = sum_format;

  // In order, in shuffled order, or as a random tree.
  const int64_t order = contract_.allows(Term::ReductionOrder) ? random_.below(3) : 0;
  std::ranges::reverse(terms);
  while (terms.size() > 1) {
    const auto take = [&](bool any) {
      if (any) std::swap(terms[random_.below(std::ssize(terms))], terms.back());
      const Number taken = terms.back();
      terms.pop_back();
      return taken;
    };
    const Number a = take(order == 2);
    const Number b = take(order >= 1);
    terms.push_back(is_product ? multiply(a, b, 1) : add(a, b, 1));
  }
  dtype_ = own;
  format_ = own_format;
  reassociates_ = reassociated;
  return terms[0];
}

auto LooseArithmetic::approximate(Function function, long double exact) -> Number {
  const FloatFormat& format = float_format(dtype_);
  const FunctionError error = contract_.error(function, dtype_);
  if (error.ulps < 1 || !(std::abs(exact) <= format.max_finite)) return rounded(exact);
  const long double size = std::max<long double>(std::abs(exact), format.min_subnormal);
  const long double limit =
      ((error.ulps + (error.ulps_per_log * std::abs(std::log(size)))) * ulp(format, exact)) +
      error.absolute;
  // `exact` has only 11 bits more than an f64, so stay a little inside the limit.
  const int sign = error_sign_ != 0 ? error_sign_ : (2 * static_cast<int>(coin())) - 1;
  const long double furthest = exact + (static_cast<long double>(sign) * limit * 0.998L);
  const long double step = ulp(format, furthest);
  const long double result =
      (sign > 0 ? std::floor(furthest / step) : std::ceil(furthest / step)) * step;
  return std::abs(result - exact) < limit ? rounded(result) : rounded(exact);
}

}  // namespace tgauge::testing
