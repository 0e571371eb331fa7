#include "backends/interpreter/scalar.h"

#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "targets/run_error.h"

namespace tgauge::loops {
namespace {

using enum Opcode;

Scalar wrapped(DType dtype, uint64_t bits) {
  const int unused = 64 - bit_width(dtype);
  bits <<= unused;
  return {.integer = is_signed(dtype) ? static_cast<int64_t>(bits) >> unused
                                      : static_cast<int64_t>(bits >> unused)};
}

Wide widened(DType dtype, Scalar x) {
  return dtype == DType::U64 ? Wide{static_cast<uint64_t>(x.integer)} : Wide{x.integer};
}

/// Rounds once, to nearest even.
Scalar rounded(DType dtype, double x) {
  if (dtype == DType::F64 || !std::isfinite(x)) return {.real = x};
  if (dtype == DType::F32) return {.real = static_cast<float>(x)};
  const FloatFormat& format = float_format(dtype);
  if (std::abs(x) > 2 * format.max_finite) return {.real = std::copysign(INFINITY, x)};
  // Adding a number whose last place is the half's pushes the surplus bits out of the double.
  const int exponent = std::max(std::ilogb(x), format.min_exponent);
  const double pusher = std::ldexp(1, exponent + kF64Format.precision - format.precision);
  const double size = (std::abs(x) + pusher) - pusher;
  return {.real = std::copysign(size > format.max_finite ? INFINITY : size, x)};
}

Scalar rounded_integer(DType dtype, Wide x) {
  constexpr Wide kSurplus = (1 << 11) - 1;
  const bool too_long = x >= Wide{1} << 53 || x < -(Wide{1} << 53);
  // Folding the bits that a double lacks into its last one keeps the second rounding right.
  if (dtype != DType::F64 && too_long && (x & kSurplus) != 0) x = (x & ~kSurplus) | (kSurplus + 1);
  return rounded(dtype, static_cast<double>(x));
}

uint64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

Wide integer_result(Opcode opcode, Wide a, Wide b) {
  if ((opcode == Div || opcode == Rem) && b == 0) {
    throw RunError(Verdict::Crash, "an integer is divided by zero");
  }
  switch (opcode) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    case Div: return a / b;
    case Rem: return a % b;
    case Pow: return power(a, b);
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case And: return a & b;
    case Xor: return a ^ b;
    case ShiftLeft: return a << (b & 63);
    case ShiftRight: return a >> (b & 63);
    case Neg: return -a;
    case Abs: return a < 0 ? -a : a;
    default: broken("a float operation was given integers");
  }
}

template <class Float>
Float float_result(Opcode opcode, Float a, Float b) {
  switch (opcode) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Rem: return std::fmod(a, b);
    case Pow: return std::pow(a, b);
    case Min: return a < b || std::isnan(a) ? a : b;
    case Max: return a > b || std::isnan(a) ? a : b;
    case Neg: return -a;
    case Abs: return std::abs(a);
    case Floor: return std::floor(a);
    case RoundEven: return std::nearbyint(a);
    case Sqrt: return std::sqrt(a);
    case Exp: return std::exp(a);
    case Log: return std::log(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Atan: return std::atan(a);
    case Asin: return std::asin(a);
    case Acos: return std::acos(a);
    case Tanh: return std::tanh(a);
    case Erf: return std::erf(a);
    default: broken("an integer operation was given floats");
  }
}

Scalar boolean(bool value) { return {.integer = value ? 1 : 0}; }

template <class Number>
Scalar compared(Opcode opcode, Number a, Number b) {
  if (opcode == Equal) return boolean(a == b);
  return boolean(opcode == Less ? a < b : a <= b);
}

}  // namespace

Scalar evaluate(Opcode opcode, DType dtype, Scalar a, Scalar b) {
  if (!is_float(dtype)) {
    const Wide left = widened(dtype, a);
    const Wide right = widened(dtype, b);
    return is_comparison(opcode) ? compared(opcode, left, right)
                                 : wrapped(dtype, integer_result(opcode, left, right));
  }
  if (is_comparison(opcode)) return compared(opcode, a.real, b.real);
  if (dtype == DType::F64) return {.real = float_result(opcode, a.real, b.real)};
  return rounded(dtype, float_result<float>(opcode, a.real, b.real));
}

Scalar convert(Scalar x, DType from, DType to) {
  if (to == DType::Bool) return boolean(is_float(from) ? x.real != 0 : x.integer != 0);
  if (!is_float(from)) {
    return is_float(to) ? rounded_integer(to, widened(from, x)) : wrapped(to, x.integer);
  }
  if (is_float(to)) return rounded(to, x.real);
  // A value that is out of range may give anything, but C++ must not be asked to convert it.
  return wrapped(to, std::abs(x.real) < 0x1p64 ? static_cast<Wide>(x.real) : 0);
}

}  // namespace tgauge::loops
