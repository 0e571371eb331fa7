#pragma once

#include <algorithm>
#include <array>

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
  // These two compare once: which of two comparisons fails first would be hard to predict.
  bool contains(const Real& x) const { return std::min(std::max(x, lo), hi) == x && !empty(); }
  /// Whether `x` lies strictly between the ends.
  bool straddles(const Real& x) const { return (lo < x) == (x < hi) && lo < hi; }
  /// No less than the magnitude of any member.
  double size() const { return std::max(-to_double(lo, Toward::Down), to_double(hi, Toward::Up)); }

  Interval operator-() const { return {-hi, -lo}; }
  Interval within(const Real& least, const Real& most) const {
    const Interval cut{std::max(lo, least), std::min(hi, most)};
    return cut.empty() ? none() : cut;
  }
  [[gnu::always_inline]] Interval widened(double below, double above) const {
    if (empty()) return *this;
    return {add(lo, Real(-below), Toward::Down), add(hi, Real(above), Toward::Up)};
  }
  [[gnu::always_inline]] Interval widened(double slack) const { return widened(slack, slack); }
};

template <class Real>
Interval<Real> hull(const Interval<Real>& a, const Interval<Real>& b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

template <class Real>
[[gnu::always_inline]] inline Interval<Real> operator+(const Interval<Real>& a,
                                                       const Interval<Real>& b) {
  if (a.empty() || b.empty()) return Interval<Real>::none();
  return {add(a.lo, b.lo, Toward::Down), add(a.hi, b.hi, Toward::Up)};
}

namespace detail {

/// Picks without a branch, since signs fall at random.
template <class Real>
const Real& end_of(const Interval<Real>& x, bool upper) {
  const std::array ends{&x.lo, &x.hi};
  return *ends[static_cast<size_t>(upper)];
}

/// For a `b` on one side of zero.
template <class Real>
[[gnu::always_inline]] inline Interval<Real> product(const Interval<Real>& a,
                                                     const Interval<Real>& b) {
  const bool flips = b.lo < 0;
  const Real& low = end_of(a, flips);
  const Real& high = end_of(a, !flips);
  return {multiply(low, end_of(b, low < 0), Toward::Down),
          multiply(high, end_of(b, high > 0), Toward::Up)};
}

/// For a `b` on one side of zero, of which only the lower end may be zero, and then +0.
template <class Real>
Interval<Real> quotient(const Interval<Real>& a, const Interval<Real>& b) {
  const bool flips = b.lo < 0;
  const Real& low = end_of(a, flips);
  const Real& high = end_of(a, !flips);
  return {divide(low, end_of(b, low > 0), Toward::Down),
          divide(high, end_of(b, high < 0), Toward::Up)};
}

}  // namespace detail

template <class Real>
[[gnu::always_inline]] inline Interval<Real> operator*(const Interval<Real>& a,
                                                       const Interval<Real>& b) {
  if (a.empty() || b.empty()) return Interval<Real>::none();
  if (!b.straddles(0)) return detail::product(a, b);
  return hull(detail::product(a, {0, b.hi}), detail::product(a, {b.lo, 0}));
}

/// The quotients by the members of `b` other than zero.
template <class Real>
Interval<Real> operator/(const Interval<Real>& a, const Interval<Real>& b) {
  auto quotients = Interval<Real>::none();
  if (a.empty() || b.empty()) return quotients;
  if (!b.contains(0)) return detail::quotient(a, b);
  if (b.hi > 0) quotients = detail::quotient(a, {0, b.hi});
  if (b.lo < 0) quotients = hull(quotients, -detail::quotient(a, {0, -b.lo}));
  return quotients;
}

template <class Real>
Interval<Real> magnitudes(const Interval<Real>& a) {
  return hull(a.within(0, kInfinity), -a.within(-kInfinity, 0));
}

}  // namespace tgauge::reference
