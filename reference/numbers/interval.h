#pragma once

#include <algorithm>

#include "reference/numbers/fast.h"
#include "reference/numbers/precise.h"

namespace tgauge::reference {

/// A closed set of finite numbers. An infinite end means that it has no bound on that side.
template <class Real>
struct Interval {
  Real lo;
  Real hi;

  static Interval none() { return {kInfinity, -kInfinity}; }
  static Interval all() { return {-kInfinity, kInfinity}; }
  static Interval point(const Real& x) { return {x, x}; }
  static Interval of(const Bracket<Real>& ends) { return {ends.below, ends.above}; }

  bool empty() const { return !(lo <= hi); }
  bool is_point() const { return lo == hi; }
  bool contains(const Real& x) const { return lo <= x && x <= hi; }
  /// No less than the magnitude of any member.
  double size() const { return std::max(-to_double(lo, Toward::Down), to_double(hi, Toward::Up)); }

  Interval operator-() const { return {-hi, -lo}; }
  Interval within(const Real& least, const Real& most) const {
    const Interval cut{std::max(lo, least), std::min(hi, most)};
    return cut.empty() ? none() : cut;
  }
  Interval widened(double below, double above) const {
    if (empty()) return *this;
    return {add(lo, Real(-below), Toward::Down), add(hi, Real(above), Toward::Up)};
  }
  Interval widened(double slack) const { return widened(slack, slack); }
};

template <class Real>
Interval<Real> hull(const Interval<Real>& a, const Interval<Real>& b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

template <class Real>
Interval<Real> operator+(const Interval<Real>& a, const Interval<Real>& b) {
  if (a.empty() || b.empty()) return Interval<Real>::none();
  return {add(a.lo, b.lo, Toward::Down), add(a.hi, b.hi, Toward::Up)};
}

template <class Real>
Interval<Real> operator*(const Interval<Real>& a, const Interval<Real>& b) {
  if (a.empty() || b.empty()) return Interval<Real>::none();
  if (b.lo >= 0) {
    return {multiply(a.lo, a.lo < 0 ? b.hi : b.lo, Toward::Down),
            multiply(a.hi, a.hi < 0 ? b.lo : b.hi, Toward::Up)};
  }
  if (b.hi <= 0) return -(a * -b);
  return hull(a * Interval<Real>{0, b.hi}, a * Interval<Real>{b.lo, 0});
}

/// The quotients by the members of `b` other than zero.
template <class Real>
Interval<Real> operator/(const Interval<Real>& a, const Interval<Real>& b) {
  if (a.empty() || b.empty() || (b.lo == 0 && b.hi == 0)) return Interval<Real>::none();
  if (b.hi <= 0) return -(a / -b);
  if (b.lo < 0) return hull(a / Interval<Real>{0, b.hi}, a / Interval<Real>{b.lo, 0});
  const Real least = magnitude(b.lo);  // never -0
  return {divide(a.lo, a.lo < 0 ? least : b.hi, Toward::Down),
          divide(a.hi, a.hi > 0 ? least : b.hi, Toward::Up)};
}

template <class Real>
Interval<Real> magnitudes(const Interval<Real>& a) {
  return hull(a.within(0, kInfinity), -a.within(-kInfinity, 0));
}

}  // namespace tgauge::reference
