#pragma once

#include "reference/elements/float.h"
#include "reference/elements/integer.h"

namespace tgauge::reference {

inline Int less(const Int& a, const Int& b, bool or_equal) {
  const Wide margin = or_equal ? 1 : 0;
  return Int::truth(a.exact < b.exact + margin, a.lo < b.hi + margin, a.hi >= b.lo + margin);
}

template <class Real>
Int less(const Float<Real>& a, const Float<Real>& b, bool or_equal) {
  if (!a.may_be_number() || !b.may_be_number()) return Int::of(0);
  const auto holds = [&](const Real& x, const Real& y) { return or_equal ? x <= y : x < y; };
  return Int::truth(holds(a.exact, b.exact), holds(a.least(), b.most()),
                    a.specials.nan || b.specials.nan || !holds(a.most(), b.least()));
}

inline Int equal(const Int& a, const Int& b) {
  return Int::truth(a.exact == b.exact, a.lo <= b.hi && b.lo <= a.hi,
                    !a.is_single() || !b.is_single() || a.lo != b.lo);
}

template <class Real>
Int equal(const Float<Real>& a, const Float<Real>& b) {
  const bool meet = !a.finite.within(b.finite.lo, b.finite.hi).empty() ||
                    (a.specials.plus && b.specials.plus) || (a.specials.minus && b.specials.minus);
  return Int::truth(a.exact == b.exact, meet, !meet || !a.is_single() || !b.is_single());
}

}  // namespace tgauge::reference
