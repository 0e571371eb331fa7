#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "reference/elements/float.h"
#include "reference/elements/integer.h"
#include "reference/undefined.h"

/// Between the two kinds of element.
namespace tgauge::reference {

template <class Real>
Float<Real> from_integer(const Int& x) {
  const Bracket<Real> exact = bracket_integer<Real>(x.exact);
  if (x.is_single()) return {exact.below, Interval<Real>::of(exact), {}};
  return {exact.below, {bracket_integer<Real>(x.lo).below, bracket_integer<Real>(x.hi).above}, {}};
}

template <class Real>
Real truncated(const Real& x) {
  return x < 0 ? -floor_of(-x) : floor_of(x);
}

template <class Real>
Int to_integer_dtype(const Float<Real>& x, DType to) {
  if (to == DType::Bool) {
    return Int::truth(x.exact != 0, x.specials.any() || x.may_be_negative() || x.may_be_positive(),
                      x.may_be_zero());
  }
  const Real lo = truncated(x.finite.lo);
  const Real hi = truncated(x.finite.hi);
  // Both bounds are powers of two or zero, which doubles hold.
  const auto least = static_cast<double>(lowest(to));
  const auto past = static_cast<double>(highest(to) + 1);
  if (x.specials.any() || lo < least || hi >= past) {
    throw Undefined(fmt::format("it casts {} to {}, which can't hold it",
                                to_double(x.exact, Toward::Nearest), to_string(to)),
                    lo >= past || hi < least);
  }
  const Real exact = is_nan(x.exact) ? lo : std::clamp(truncated(x.exact), lo, hi);
  return {to_integer(exact), to_integer(lo), to_integer(hi)};
}

}  // namespace tgauge::reference
