#pragma once

#include <span>

#include "ir/ops/op.h"
#include "reference/elements/rounded.h"
#include "reference/gradients/adjoint.h"

namespace tgauge::reference {

/// Of y = op(x) by x[operand], for an elementwise primitive on floats other than `Where`. It
/// holds what each usual formula for the derivative may give. `Mod` is the truncating one.
template <class Real>
Slope<Real> slope_of(Op op, size_t operand, std::span<const Float<Real>> x, const Float<Real>& y,
                     const Rounded<Real>& in);

/// Of the largest or the smallest of `x` by each of them.
template <class Real>
std::vector<Slope<Real>> slopes_of_extreme(bool is_largest, std::span<const Float<Real>> x);

/// Of the product of `x` by each of them.
template <class Real>
std::vector<Slope<Real>> slopes_of_product(std::span<const Float<Real>> x);

/// Whether the two may be equal, so that a comparison of them jumps here.
template <class Real>
bool may_touch(const Float<Real>& a, const Float<Real>& b) {
  return a.specials.any() || !a.finite.within(b.finite.lo, b.finite.hi).empty();
}

/// Whether `x + shift` may be a whole number, so that rounding it down jumps here.
template <class Real>
bool may_be_whole(const Float<Real>& x, double shift = 0) {
  const Interval<Real> moved = x.finite + Interval<Real>::point(shift);
  return x.specials.any() || floor_of(moved.hi) >= moved.lo;
}

}  // namespace tgauge::reference
