#pragma once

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

inline double next(double x, Toward direction) {
  if (x == 0) return direction == Toward::Up ? DBL_TRUE_MIN : -DBL_TRUE_MIN;
  const auto bits = std::bit_cast<uint64_t>(x);
  return std::bit_cast<double>((x > 0) == (direction == Toward::Up) ? bits + 1 : bits - 1);
}

/// `error` has the sign of the true result less `nearest`.
inline double directed(double nearest, double error, Toward direction) {
  if (std::isinf(nearest)) error = -nearest;
  const bool wrong_side = direction == Toward::Up ? error > 0 : error < 0;
  return wrong_side ? next(nearest, direction) : nearest;
}

inline double unknown_error(Toward direction) { return direction == Toward::Up ? 1 : -1; }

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
  return detail::directed(
      product, tiny ? detail::unknown_error(direction) : std::fma(a, b, -product), direction);
}

inline double divide(double a, double b, Toward direction) {
  if (a == 0 || std::isinf(b)) return 0;
  const double quotient = a / b;
  const bool tiny = std::abs(a) < detail::kLeastWithExactError ||
                    std::abs(quotient) < detail::kLeastWithExactError;
  const double residue = std::fma(-quotient, b, a);
  const double error = b > 0 ? residue : -residue;
  return detail::directed(quotient, tiny ? detail::unknown_error(direction) : error, direction);
}

/// To the precision of `format`, with its subnormals but with no largest number.
inline double round_to(double x, const FloatFormat& format, Toward direction) {
  if (format.precision == DBL_MANT_DIG || !std::isfinite(x)) return x;
  if (std::abs(x) < format.min_normal) {
    const double steps = x / format.min_subnormal;
    if (direction == Toward::Nearest) return std::nearbyint(steps) * format.min_subnormal;
    return (direction == Toward::Up ? std::ceil(steps) : std::floor(steps)) * format.min_subnormal;
  }
  const unsigned dropped = DBL_MANT_DIG - format.precision;
  const uint64_t mask = (uint64_t{1} << dropped) - 1;
  auto bits = std::bit_cast<uint64_t>(x);
  if (direction == Toward::Nearest) {
    bits += (mask >> 1U) + ((bits >> dropped) & 1U);
  } else if ((x > 0) == (direction == Toward::Up)) {
    bits += mask;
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

/// The gap between neighbours of `format` at the magnitude `size`.
double ulp_at(double size, const FloatFormat& format);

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
