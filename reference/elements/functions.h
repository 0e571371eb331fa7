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
Float<Real> approximated(Float<Real> y, const FunctionError& error, const Rounding& rounding);

}  // namespace tgauge::reference
