#include "reference/elements/integer.h"

#include <fmt/core.h>

#include <algorithm>

#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

using Bits = unsigned __int128;

constexpr int kHoleCount = 64;

/// Past the range of every dtype, and safe to add to itself.
constexpr Wide kHuge = Wide{1} << 100U;

Wide saturating_product(Wide a, Wide b) {
  Wide product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? kHuge : -kHuge;
  return std::clamp(product, -kHuge, kHuge);
}

Wide saturating_power(Wide base, Wide exponent) {
  if (base >= -1 && base <= 1) exponent = exponent == 0 ? 0 : 2 - (exponent % 2);
  Wide result = 1;
  for (; exponent > 0 && result > -kHuge && result < kHuge; --exponent) {
    result = saturating_product(result, base);
  }
  return result;
}

/// The range of a function that is monotonic in each operand.
template <class Function>
std::pair<Wide, Wide> at_corners(const Int& a, const Int& b, const Function& f) {
  return std::minmax({f(a.lo, b.lo), f(a.lo, b.hi), f(a.hi, b.lo), f(a.hi, b.hi)});
}

}  // namespace

Int Int::between(Wide exact, Wide lo, Wide hi) { return {std::clamp(exact, lo, hi), lo, hi}; }

bool Int::contains(Wide value) const {
  if (value < lo || value > hi) return false;
  return value - lo >= kHoleCount || ((holes >> static_cast<unsigned>(value - lo)) & 1U) == 0;
}

void Int::include(const Int& other) {
  *this = {exact, std::min(lo, other.lo), std::max(hi, other.hi)};
}

Wide IntArithmetic::wrapped(Wide value) const {
  const Bits mask = (Bits{1} << static_cast<unsigned>(bit_width(dtype_))) - 1;
  return static_cast<Wide>((static_cast<Bits>(value) - static_cast<Bits>(lowest(dtype_))) & mask) +
         lowest(dtype_);
}

Int IntArithmetic::fitted(Wide exact, Wide lo, Wide hi) const {
  if (lo >= lowest(dtype_) && hi <= highest(dtype_)) return {exact, lo, hi};
  if (traps_overflow_) {
    throw Undefined(fmt::format("the result overflows {}", to_string(dtype_)), lo == hi);
  }
  return lo == hi ? Int::of(wrapped(exact)) : anything(exact);
}

Int IntArithmetic::add(const Int& a, const Int& b) const {
  return fitted(a.exact + b.exact, a.lo + b.lo, a.hi + b.hi);
}

Int IntArithmetic::subtract(const Int& a, const Int& b) const {
  return fitted(a.exact - b.exact, a.lo - b.hi, a.hi - b.lo);
}

Int IntArithmetic::multiply(const Int& a, const Int& b) const {
  const auto exact = static_cast<Wide>(static_cast<Bits>(a.exact) * static_cast<Bits>(b.exact));
  if (a.is_single() && b.is_single()) {
    const Wide product = saturating_product(a.lo, b.lo);
    return fitted(exact, product, product);
  }
  // Saturated ends can be equal although the products differ.
  const auto [lo, hi] = at_corners(a, b, saturating_product);
  return fitted(exact, lo, lo == hi && lo != 0 ? hi + 1 : hi);
}

void IntArithmetic::check_divisor(const Int& a, const Int& b) const {
  if (b.lo <= 0 && b.hi >= 0) throw Undefined("it divides an integer by zero", b.is_single());
  if (is_signed(dtype_) && a.lo == lowest(dtype_) && b.contains(-1)) {
    throw Undefined(fmt::format("it divides {} by -1", integer_text(a.lo)),
                    a.is_single() && b.is_single());
  }
}

Int IntArithmetic::divide(const Int& a, const Int& b) const {
  check_divisor(a, b);
  const auto [lo, hi] = at_corners(a, b, std::divides<>());
  return {a.exact / b.exact, lo, hi};
}

Int IntArithmetic::modulo(const Int& a, const Int& b, bool truncated) const {
  check_divisor(a, b);
  Wide exact = a.exact % b.exact;
  if (!truncated && exact != 0 && (exact < 0) != (b.exact < 0)) exact += b.exact;
  if (a.is_single() && b.is_single()) return Int::of(exact);
  const Wide bound = std::max(-b.lo, b.hi) - 1;
  const Int& sign = truncated ? a : b;
  return {exact, sign.lo < 0 ? -bound : 0, sign.hi > 0 ? bound : 0};
}

Int IntArithmetic::power(const Int& base, const Int& exponent) const {
  if (exponent.lo < 0) throw Undefined("an integer has a negative exponent", exponent.hi < 0);
  const IntArithmetic trapping(dtype_, true);
  const Wide exact = saturating_power(base.exact, exponent.exact);
  if (base.is_single() && exponent.is_single()) return trapping.fitted(exact, exact, exact);
  const Wide bound = saturating_power(std::max({-base.lo, base.hi, Wide{1}}), exponent.hi);
  return trapping.fitted(exact, base.lo < 0 ? -bound : 0, bound);
}

Int IntArithmetic::absolute(const Int& x) const {
  return fitted(std::max(x.exact, -x.exact), std::max({x.lo, -x.hi, Wide{0}}),
                std::max(-x.lo, x.hi));
}

Int IntArithmetic::shift(const Int& x, const Int& amount, bool left) const {
  if (amount.lo < 0 || amount.hi >= bit_width(dtype_)) {
    throw Undefined(fmt::format("it shifts {} by {} bits", to_string(dtype_),
                                integer_text(amount.lo < 0 ? amount.lo : amount.hi)),
                    amount.is_single());
  }
  const auto factor = [](Wide bits) {
    return static_cast<Wide>(Bits{1} << static_cast<unsigned>(bits));
  };
  if (left) return multiply(x, {factor(amount.exact), factor(amount.lo), factor(amount.hi)});
  const auto shifted = [](Wide value, Wide bits) { return value >> static_cast<unsigned>(bits); };
  const auto [lo, hi] = at_corners(x, amount, shifted);
  return {shifted(x.exact, amount.exact), lo, hi};
}

Int IntArithmetic::bitwise(Op op, const Int& a, const Int& b) const {
  const Wide exact = op == Op::BitwiseAnd ? a.exact & b.exact : a.exact ^ b.exact;
  return a.is_single() && b.is_single() ? Int::of(exact) : anything(exact);
}

Int IntArithmetic::convert(const Int& x) const {
  if (dtype_ == DType::Bool) return Int::truth(x.exact != 0, x.lo != 0 || x.hi != 0, x.contains(0));
  return x.lo >= lowest(dtype_) && x.hi <= highest(dtype_) ? x : fitted(x.exact, x.lo, x.hi);
}

Int maximum(const Int& a, const Int& b) {
  return {std::max(a.exact, b.exact), std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
}

Int minimum(const Int& a, const Int& b) {
  return {std::min(a.exact, b.exact), std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
}

}  // namespace tgauge::reference
