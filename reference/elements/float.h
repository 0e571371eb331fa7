#pragma once

#include <cstdint>
#include <utility>

#include "reference/numbers/interval.h"

namespace tgauge::reference {

/// Which of the three values that aren't finite an element may be.
struct Specials {
  bool nan = false;
  bool plus = false;
  bool minus = false;

  static constexpr Specials all() { return {true, true, true}; }
  bool any() const { return nan || plus || minus; }
  bool infinite() const { return plus || minus; }
  int count() const { return int{nan} + int{plus} + int{minus}; }
  Specials operator-() const { return {nan, minus, plus}; }
  Specials operator|(Specials other) const {
    return {nan || other.nan, plus || other.plus, minus || other.minus};
  }
  bool operator==(const Specials&) const = default;
};

/// A floating-point element: its value in real arithmetic, and all that a compiler may make of it.
/// The two zeros are one value.
template <class Real>
struct Float {
  Real exact;
  Interval<Real> finite;
  Specials specials;

  static Float of(double x) {
    if (std::isfinite(x)) return {x, Interval<Real>::point(x), {}};
    return {x, Interval<Real>::none(), {std::isnan(x), x > 0, x < 0}};
  }

  void allow_anything() {
    finite = Interval<Real>::all();
    specials = Specials::all();
  }

  /// Also allows whatever `other` does. The exact value stays.
  void include(const Float& other) {
    finite = hull(finite, other.finite);
    specials = specials | other.specials;
  }

  bool is_single() const {
    return specials.any() ? specials.count() == 1 && finite.empty() : finite.is_point();
  }
  bool may_be_number() const { return !finite.empty() || specials.infinite(); }
  bool may_be_zero() const { return finite.contains(0); }
  bool may_be_positive() const { return finite.hi > 0 || specials.plus; }
  bool may_be_negative() const { return finite.lo < 0 || specials.minus; }

  /// The ends on the extended line, leaving NaN aside.
  Real least() const { return specials.minus ? Real(-kInfinity) : finite.lo; }
  Real most() const { return specials.plus ? Real(kInfinity) : finite.hi; }

  Float operator-() const { return {-exact, -finite, -specials}; }
};

// Arithmetic as IEEE 754 has it, before any rounding.

template <class Real>
Specials specials_of_sum(const Float<Real>& a, const Float<Real>& b) {
  const Specials x = a.specials;
  const Specials y = b.specials;
  if (!x.any() && !y.any()) return {};
  const auto survives = [&](bool Specials::* infinity) {
    return (x.*infinity && (y.*infinity || !b.finite.empty())) ||
           (y.*infinity && !a.finite.empty());
  };
  return {x.nan || y.nan || (x.plus && y.minus) || (x.minus && y.plus), survives(&Specials::plus),
          survives(&Specials::minus)};
}

template <class Real>
Specials specials_of_product(const Float<Real>& a, const Float<Real>& b) {
  if (!a.specials.any() && !b.specials.any()) return {};
  const auto scaled = [](Specials x, const Float<Real>& by) -> Specials {
    return {x.nan || (x.infinite() && by.may_be_zero()),
            (x.plus && by.may_be_positive()) || (x.minus && by.may_be_negative()),
            (x.plus && by.may_be_negative()) || (x.minus && by.may_be_positive())};
  };
  return scaled(a.specials, b) | scaled(b.specials, a);
}

template <class Real>
[[gnu::always_inline]] inline Float<Real> operator+(const Float<Real>& a, const Float<Real>& b) {
  return {a.exact + b.exact, a.finite + b.finite, specials_of_sum(a, b)};
}

template <class Real>
[[gnu::always_inline]] inline Float<Real> operator*(const Float<Real>& a, const Float<Real>& b) {
  return {a.exact * b.exact, a.finite * b.finite, specials_of_product(a, b)};
}

/// A zero may have either sign, so its reciprocal may be either infinity.
template <class Real>
Float<Real> reciprocal(const Float<Real>& x) {
  Float<Real> result{Real(1) / x.exact,
                     Interval<Real>::point(1) / x.finite,
                     {x.specials.nan, x.may_be_zero(), x.may_be_zero()}};
  if (x.specials.infinite()) result.finite = hull(result.finite, Interval<Real>::point(0));
  return result;
}

template <class Real>
Float<Real> operator/(const Float<Real>& a, const Float<Real>& b) {
  Float<Real> result{a.exact / b.exact, a.finite / b.finite, {}};
  if (a.specials.any() || b.specials.any() || b.may_be_zero()) {
    result.specials = specials_of_product(a, reciprocal(b));
  }
  if (b.specials.infinite() && !a.finite.empty()) {
    result.finite = hull(result.finite, Interval<Real>::point(0));
  }
  return result;
}

template <class Real>
Float<Real> absolute(const Float<Real>& x) {
  return {magnitude(x.exact), magnitudes(x.finite), {x.specials.nan, x.specials.infinite(), false}};
}

/// IEEE 754 has one maximum that passes a NaN on and one that drops it. Both are allowed.
template <class Real>
Float<Real> maximum(const Float<Real>& a, const Float<Real>& b) {
  Float<Real> result{
      is_nan(b.exact) || b.exact > a.exact ? b.exact : a.exact, Interval<Real>::none(), {}};
  if (!a.finite.empty() && !b.finite.empty()) {
    result.finite = {std::max(a.finite.lo, b.finite.lo), std::max(a.finite.hi, b.finite.hi)};
  }
  if (a.specials.nan || a.specials.minus) result.include(b);
  if (b.specials.nan || b.specials.minus) result.include(a);
  result.specials = result.specials | Specials{a.specials.nan || b.specials.nan,
                                               a.specials.plus || b.specials.plus, false};
  return result;
}

template <class Real>
Float<Real> minimum(const Float<Real>& a, const Float<Real>& b) {
  return -maximum(-a, -b);
}

/// The largest or smallest of several values. Either a NaN is passed on, or every NaN is dropped.
template <class Real>
class Extreme {
 public:
  Extreme(bool largest, Float<Real> first) : largest_(largest), numbers_(std::move(first)) {}

  void add(const Float<Real>& x) {
    // Among the numbers, NaN means that there may have been none so far.
    const bool none = numbers_.specials.nan && x.specials.nan;
    numbers_ = largest_ ? maximum(numbers_, x) : minimum(numbers_, x);
    met_nan_ = std::exchange(numbers_.specials.nan, none) || met_nan_;
  }

  Float<Real> result() const {
    return {numbers_.exact, numbers_.finite, numbers_.specials | Specials{.nan = met_nan_}};
  }

 private:
  bool largest_;
  Float<Real> numbers_;
  bool met_nan_ = false;
};

/// For a function that never decreases and keeps the specials as they are.
template <class Real, class Step>
Float<Real> stepped(const Float<Real>& x, const Step& step) {
  return {step(x.exact), {step(x.finite.lo), step(x.finite.hi)}, x.specials};
}

}  // namespace tgauge::reference
