#pragma once

#include "ir/case/contract.h"
#include "reference/elements/functions.h"
#include "reference/elements/rounding.h"

namespace tgauge::reference {

/// Single operations in one float dtype, as a contract lets a compiler do each on its own.
template <class Real>
class Rounded {
 public:
  using Number = Float<Real>;

  Rounded(const Contract& contract, DType dtype)
      : contract_(contract), dtype_(dtype), round_(contract, dtype) {}

  Number operator()(Number x) const { return round_(std::move(x)); }
  Number add(const Number& a, const Number& b) const { return round_(a + b); }
  Number multiply(const Number& a, const Number& b) const { return round_(a * b); }

  Number divide(const Number& a, const Number& b) const {
    Number quotient = round_(a / b);
    if (contract_.may_use_reciprocal()) quotient.include(round_(a * round_(reciprocal(b))));
    return quotient;
  }

  [[gnu::always_inline]] Number function(Function function, const Number& x) const {
    Number y = function_of(function, x);
    // Approximations of sqrt and the odd functions all take zero to zero.
    if (x.is_single() && x.may_be_zero() && y.may_be_zero()) return y;
    FunctionError error = contract_.error(function, dtype_);
    if (error.per_argument > 0 && !x.finite.empty())
      error.absolute += error.per_argument * x.finite.size();
    return approximated(std::move(y), error, round_);
  }

  Number power(const Number& base, const Number& exponent) const {
    Number y = power_of(base, exponent);
    if (base.is_single() && base.may_be_zero() && y.finite.is_point()) return y;
    return approximated(std::move(y), contract_.error(Function::Pow, dtype_), round_);
  }

 private:
  const Contract& contract_;
  DType dtype_;
  Rounding round_;
};

}  // namespace tgauge::reference
