#include "reference/numbers/fast.h"

#include <algorithm>

#include "ir/base/error.h"

namespace tgauge::reference {
namespace {

/// At least 4 ulp. glibc documents at most 2 for these functions, and a test holds it against MPFR.
constexpr double kLibraryError = 0x1p-50;

Bracket<double> around(double y) {
  const double finite = std::clamp(y, -DBL_MAX, DBL_MAX);
  const double error = (std::abs(finite) * kLibraryError) + (4 * DBL_TRUE_MIN);
  return {finite - error, finite + error};
}

Bracket<double> bracket_sqrt(double x) {
  const double root = std::sqrt(x);
  if (x > 0 && x < detail::kLeastWithExactError) return around(root);
  const double error = std::fma(-root, root, x);
  return {detail::directed(root, error, Toward::Down), detail::directed(root, error, Toward::Up)};
}

}  // namespace

double detail::round_subnormal(double x, const FloatFormat& format, Toward direction) {
  const double steps = x / format.min_subnormal;
  if (direction == Toward::Nearest) return std::nearbyint(steps) * format.min_subnormal;
  return (direction == Toward::Up ? std::ceil(steps) : std::floor(steps)) * format.min_subnormal;
}

template <>
Bracket<double> bracket_integer(Wide value) {
  if (const auto narrow = static_cast<int32_t>(value); narrow == value) {
    return {static_cast<double>(narrow), static_cast<double>(narrow)};
  }
  const auto nearest = static_cast<double>(value);
  const auto error = static_cast<double>(value - static_cast<Wide>(nearest));
  return {detail::directed(nearest, error, Toward::Down),
          detail::directed(nearest, error, Toward::Up)};
}

double apply(Function function, double x) {
  switch (function) {
    case Function::Sqrt: return std::sqrt(x);
    case Function::Exp: return std::exp(x);
    case Function::Log: return std::log(x);
    case Function::Sin: return std::sin(x);
    case Function::Cos: return std::cos(x);
    case Function::Atan: return std::atan(x);
    case Function::Asin: return std::asin(x);
    case Function::Acos: return std::acos(x);
    case Function::Tanh: return std::tanh(x);
    case Function::Erf: return std::erf(x);
    case Function::Sigmoid: return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
    case Function::Pow: break;
  }
  broken("Pow takes two operands");
}

Bracket<double> bracket(Function function, double x) {
  if (function == Function::Sqrt) return bracket_sqrt(x);
  const double y = apply(function, x);
  const bool is_root = y == 0 && (x == 0 || x == 1 || std::isinf(x));
  return is_root ? Bracket<double>{0, 0} : around(y);
}

double power(double base, double exponent) { return std::pow(base, exponent); }

Bracket<double> bracket_power(double base, double exponent) {
  const double y = std::pow(base, exponent);
  if (base == 0 && exponent >= 0) return {y, y};
  const auto [below, above] = around(y);
  return {std::max(below, 0.0), above};
}

}  // namespace tgauge::reference
