#pragma once

#include <algorithm>
#include <vector>

#include "reference/elements/rounding.h"

/// A region is a stretch of sums and products that a compiler may evaluate in any order. Its
/// leaves are the values that enter it. No order can be further from the region's true value than
/// gamma(n) times its value on magnitudes, where n counts the roundings along one monomial.
namespace tgauge::reference {

/// The shape of a region's polynomial, the same for every element of a tensor. Repeated squaring
/// doubles these, so they are doubles.
struct Counts {
  /// The roundings within the worst term of the outermost sum.
  double within_term = 0;
  double terms = 1;
  /// The factors of the longest monomial.
  double degree = 1;

  double roundings() const { return within_term + terms - 1; }

  Counts operator+(const Counts& other) const {
    return {std::max(within_term, other.within_term), terms + other.terms,
            std::max(degree, other.degree)};
  }
  Counts operator*(const Counts& other) const {
    return {roundings() + other.roundings() + 1, 1, degree + other.degree};
  }
  Counts sum_of(double count) const { return {within_term, terms * count, degree}; }
  Counts product_of(double count) const {
    return {(count * (roundings() + 1)) - 1, 1, degree * count};
  }
  Counts or_else(const Counts& other) const {
    return {std::max(within_term, other.within_term), std::max(terms, other.terms),
            std::max(degree, other.degree)};
  }
};

/// One element of a region.
template <class Real>
struct Part {
  /// Grains far outside any real one, which stay so through one product.
  static constexpr int kZero = 1 << 24;
  static constexpr int kInexact = -(1 << 20);

  /// The polynomial, unrounded, over the leaves' enclosures.
  Interval<Real> core;
  /// The polynomial on the leaves' magnitudes.
  double mass;
  /// The same with each magnitude raised to at least 1, which bounds every partial result.
  double reach;
  /// Every monomial is a known multiple of 2^grain.
  int grain;

  [[gnu::always_inline]] static Part leaf(const Interval<Real>& values) {
    if (values.empty()) return {Interval<Real>::point(0), 0, 1, kZero};
    const double size = values.size();
    if (!values.is_point()) return {values, size, std::max(size, 1.0), kInexact};
    return {values, size, std::max(size, 1.0), size == 0 ? kZero : grain_of(values.lo)};
  }

  static Part unbounded() { return {Interval<Real>::all(), kInfinity, kInfinity, kInexact}; }

  static int bounded_grain(int grain) {
    if (grain > kZero / 2) return kZero;
    return std::abs(grain) > -kInexact / 2 ? kInexact : grain;
  }

  /// Whether every partial sum is a whole number of grains that `precision` bits hold.
  bool fits(int precision) const {
    return grain == kZero || mass < power_of_two(grain + precision);
  }

  Part operator-() const { return {-core, mass, reach, grain}; }
  [[gnu::always_inline]] Part operator+(const Part& other) const {
    return {core + other.core, mass + other.mass, reach + other.reach,
            std::min(grain, other.grain)};
  }
  [[gnu::always_inline]] Part operator*(const Part& other) const {
    return {core * other.core, mass * other.mass, reach * other.reach,
            bounded_grain(grain + other.grain)};
  }
};

/// Without parts, each element of the tensor is a leaf.
template <class Real>
struct Region {
  std::vector<Part<Real>> parts;
  Counts counts;
};

/// Turns the parts of one node into enclosures.
class Settler {
 public:
  /// With `guarded`, partial results are checked against the range in every order, and not only
  /// in the program's. `steps` is the number of operations that the node takes for one element.
  Settler(const Rounding& rounding, const Counts& counts, bool guarded, double steps)
      : rounding_(rounding),
        counts_(counts),
        guarded_(guarded),
        has_new_product_(counts.degree > 1),
        steps_(steps),
        // The last factor covers the rounding of masses, which are summed to nearest.
        gamma_(std::expm1(counts.roundings() * std::log1p(rounding.format().unit_roundoff)) *
               (1 + 0x1p-20)),
        limit_(rounding.format().max_finite / (1 + gamma_)) {}

  /// For a sum of which one side has no product. The products of the other side have been checked
  /// already, so only sums can overflow, and the mass tells which do.
  void expect_no_new_product() { has_new_product_ = false; }

  /// `specials` are those that the operands bring. This also updates the part for later nodes.
  template <class Real>
  [[gnu::always_inline]] Float<Real> operator()(Part<Real>& part, Real exact,
                                                Specials specials) const {
    Float<Real> result{std::move(exact), part.core, specials};
    const bool inexact = !is_exact(part);
    if (inexact) part.grain = Part<Real>::kInexact;
    if (counts_.roundings() <= 1) {
      if (inexact && !guarded_) part.core = part.core.widened(rounding_.underflow());
      return rounding_(std::move(result));
    }

    const double limit = inexact ? limit_ : rounding_.format().max_finite;
    if ((guarded_ && has_new_product_ && !(part.reach <= limit)) ||
        !std::isfinite(part.mass * gamma_)) {
      part = Part<Real>::unbounded();
      result.allow_anything();
      return result;
    }
    if (!inexact) return result;
    if (part.mass > limit) result.specials = with_overflows(result.specials, part, limit);
    if (!guarded_) part.core = part.core.widened(2 * steps_ * rounding_.underflow());
    // An underflow is scaled by the factors that come after it, which `reach` bounds.
    const double underflows = guarded_ ? (counts_.degree * part.reach) - 1 : 0;
    result.finite = part.core.widened((gamma_ * part.mass) +
                                      (underflows * rounding_.underflow() * (1 + gamma_)));
    return rounding_.confined(std::move(result));
  }

  /// For an element of which some operand is never finite.
  template <class Real>
  [[gnu::always_inline]] Float<Real> not_finite(const Part<Real>& part, Real exact,
                                                Specials specials) const {
    Float<Real> result{std::move(exact), Interval<Real>::none(), specials};
    if (counts_.roundings() <= 1 || part.reach <= limit_) return result;
    // The finite terms may overflow to the other infinity first. Without excess precision, the
    // operand may itself be an overflow that another order avoids.
    result.specials.nan = true;
    if (!rounding_.has_excess_precision()) result.allow_anything();
    return result;
  }

 private:
  /// Whether every order gives the same bits.
  template <class Real>
  [[gnu::always_inline]] bool is_exact(const Part<Real>& part) const {
    if (part.grain == Part<Real>::kZero) return true;
    if (part.grain == Part<Real>::kInexact || !part.core.is_point()) return false;
    if (!part.fits(rounding_.format().precision)) return false;
    const double least =
        power_of_two(part.grain) / (guarded_ && counts_.degree > 2 ? part.reach : 1);
    return least >= rounding_.underflow() && part.mass <= rounding_.format().max_finite;
  }

  /// The terms of one sign may be summed first.
  template <class Real>
  [[gnu::always_inline]] static Specials with_overflows(Specials brought, const Part<Real>& part,
                                                        double limit) {
    const bool plus =
        brought.plus || (part.mass / 2) + (to_double(part.core.hi, Toward::Up) / 2) > limit;
    const bool minus =
        brought.minus || (part.mass / 2) - (to_double(part.core.lo, Toward::Down) / 2) > limit;
    return {brought.nan || (plus && minus), plus, minus};
  }

  Rounding rounding_;
  Counts counts_;
  bool guarded_;
  bool has_new_product_;
  double steps_;
  double gamma_;
  /// Below this, no rounding leads to an overflow.
  double limit_;
};

/// What distributing and factoring can make of an infinity: inf * (a + b) may become inf - inf,
/// and the other way round. `brought` is what the operands of a sum or a product may be.
inline Specials reordered(Specials result, Specials brought, const Counts& counts,
                          bool is_product) {
  if (!brought.infinite() || counts.roundings() <= 1 || counts.degree == 1) return result;
  return is_product || result.nan ? Specials::all() : result;
}

}  // namespace tgauge::reference
