#pragma once

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "ir/base/dtype.h"
#include "ir/case/contract.h"

/// Doubles with directed rounding: the fast tier's numbers. `Precise` has the same functions.
/// The direction comes from the exact error of each operation, so the FPU's mode never changes.
namespace tgauge::reference {

enum class Toward : uint8_t { Down, Nearest, Up };

inline constexpr double kInfinity = INFINITY;

template <class Real>
struct Bracket {
  Real below;
  Real above;
};

namespace detail {

/// Below this, the error of a product or a quotient may itself underflow.
inline constexpr double kLeastWithExactError = 0x1p-960;

/// Signs and errors fall at random, so this takes no branch on them.
inline double upward(double nearest, double error) {
  if (std::isinf(nearest)) return nearest > 0 ? nearest : -DBL_MAX;
  const auto bits = std::bit_cast<int64_t>(nearest + 0.0);  // never -0
  const auto step = static_cast<int64_t>(!(error <= 0));
  return std::bit_cast<double>(bits + (step * (1 - (2 * static_cast<int64_t>(bits < 0)))));
}

/// `error` has the sign of the true result less `nearest`, or is NaN if that isn't known.
inline double directed(double nearest, double error, Toward direction) {
  return direction == Toward::Up ? upward(nearest, error) : -upward(-nearest, -error);
}

double round_subnormal(double x, const FloatFormat& format, Toward direction);

}  // namespace detail

inline bool is_finite(double x) { return std::isfinite(x); }
inline bool is_nan(double x) { return std::isnan(x); }
inline double magnitude(double x) { return std::abs(x); }
inline double floor_of(double x) { return std::floor(x); }
inline double round_even(double x) { return std::nearbyint(x); }
inline double remainder_of(double a, double b) { return std::fmod(a, b); }
inline double to_double(double x, Toward /*direction*/) { return x; }
/// For a whole number that a 64-bit dtype holds.
inline Wide to_integer(double x) { return static_cast<Wide>(x); }

/// The relative error of one operation with the ordinary operators.
inline double roundoff(double /*of*/) { return 0x1p-53; }

inline double add(double a, double b, Toward direction) {
  const double sum = a + b;
  const double b_part = sum - a;
  return detail::directed(sum, (a - (sum - b_part)) + (b - b_part), direction);
}

/// Zero times anything is zero, since an infinite bound stands for a finite number.
inline double multiply(double a, double b, Toward direction) {
  if (a == 0 || b == 0) return 0;
  const double product = a * b;
  const bool tiny = std::abs(product) < detail::kLeastWithExactError;
  return detail::directed(product, tiny ? NAN : std::fma(a, b, -product), direction);
}

inline double divide(double a, double b, Toward direction) {
  if (a == 0 || std::isinf(b)) return 0;
  const double quotient = a / b;
  const bool tiny = std::abs(a) < detail::kLeastWithExactError ||
                    std::abs(quotient) < detail::kLeastWithExactError;
  const double error = std::fma(-quotient, b, a) * std::copysign(1.0, b);
  return detail::directed(quotient, tiny ? NAN : error, direction);
}

/// To the precision of `format`, with its subnormals but with no largest number.
inline double round_to(double x, const FloatFormat& format, Toward direction) {
  if (format.precision == DBL_MANT_DIG || !std::isfinite(x)) return x;
  if (std::abs(x) < format.min_normal && x != 0)
    return detail::round_subnormal(x, format, direction);
  const unsigned dropped = DBL_MANT_DIG - format.precision;
  const uint64_t mask = (uint64_t{1} << dropped) - 1;
  auto bits = std::bit_cast<uint64_t>(x);
  if (direction == Toward::Nearest) {
    bits += (mask >> 1U) + ((bits >> dropped) & 1U);
  } else {
    bits += mask * static_cast<uint64_t>(std::signbit(x) == (direction == Toward::Down));
  }
  return std::bit_cast<double>(bits & ~mask);
}

/// The largest q for which `x`, which isn't zero, is a multiple of 2^q.
inline int grain_of(double x) {
  constexpr unsigned kFraction = DBL_MANT_DIG - 1;
  const auto bits = std::bit_cast<uint64_t>(x);
  const auto exponent = static_cast<int>((bits >> kFraction) & 0x7ffU);
  return (exponent == 0 ? 1 : exponent) - 1075 +
         std::countr_zero(bits | (uint64_t{1} << kFraction));
}

inline double power_of_two(int exponent) {
  if (exponent < DBL_MIN_EXP - DBL_MANT_DIG) return 0;
  if (exponent < DBL_MIN_EXP || exponent >= DBL_MAX_EXP) return std::ldexp(1.0, exponent);
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

/// The gap between neighbours of `format` at the magnitude `size`.
inline double ulp_at(double size, const FloatFormat& format) {
  if (!std::isfinite(size)) return kInfinity;
  constexpr uint64_t kExponentBits = uint64_t{0x7ff} << 52U;
  const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(size) & kExponentBits);
  return std::max(binade * 2 * format.unit_roundoff, format.min_subnormal);
}

template <class Real>
Bracket<Real> bracket_integer(Wide value);

template <>
Bracket<double> bracket_integer(Wide value);

/// For a function of one operand.
double apply(Function function, double x);
Bracket<double> bracket(Function function, double x);

double power(double base, double exponent);
/// For a base that isn't negative.
Bracket<double> bracket_power(double base, double exponent);

}  // namespace tgauge::reference
