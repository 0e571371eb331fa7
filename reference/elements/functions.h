#pragma once

#include "reference/elements/float.h"
#include "reference/elements/rounding.h"

namespace tgauge::reference {

/// A function of one operand, before any error or rounding.
template <class Real>
Float<Real> function_of(Function function, const Float<Real>& x);

template <class Real>
Float<Real> power_of(const Float<Real>& base, const Float<Real>& exponent);

/// With `truncated` the result takes the dividend's sign, and else the divisor's.
template <class Real>
Float<Real> modulo_of(const Float<Real>& a, const Float<Real>& b, bool truncated);

/// All that an implementation with `error` may return for a function whose true value is `y`.
template <class Real>
[[gnu::always_inline]] inline Float<Real> approximated(Float<Real> y, const FunctionError& error,
                                                       const Rounding& rounding) {
  if (y.finite.empty()) return y;
  const FloatFormat& format = rounding.format();
  const double lo = std::abs(to_double(y.finite.lo, Toward::Down));
  const double hi = std::abs(to_double(y.finite.hi, Toward::Up));
  double ulps = error.ulps;
  if (error.ulps_per_log > 0) {
    const double least = std::max(y.may_be_zero() ? 0 : std::min(lo, hi), format.min_subnormal);
    const double most = std::min(std::max(lo, hi), format.max_finite);
    ulps += error.ulps_per_log * std::abs(std::log(least * most < 1 ? least : most));
  }
  // An end needn't take the ulp of the far one: a relative bound holds for every value between.
  const double relative = ulps * 2 * format.unit_roundoff;
  const auto slack = [&](double end) {
    if (ulps == 0) return error.absolute;
    const double by_ulp = ulps * ulp_at(std::max(lo, hi), format);
    const double by_size = relative < 1 ? (relative * end) + (ulps * format.min_subnormal) : by_ulp;
    return (std::min(by_ulp, by_size) * (1 + 0x1p-40)) + error.absolute;
  };
  y.finite = y.finite.widened(slack(lo), slack(hi));
  return ulps < 0.5 ? rounding(std::move(y)) : rounding.confined(std::move(y));
}

}  // namespace tgauge::reference
