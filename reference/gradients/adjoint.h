#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <cfloat>
#include "ir/case/contract.h"
#include "reference/elements/float.h"
#include "reference/elements/rounding.h"

/// A gradient is a sum over paths of products of slopes, and no program order says how to evaluate
/// it. So it is enclosed as a region is: its value over the slopes' enclosures, widened by the
/// roundings along the worst path times its value on magnitudes.
namespace tgauge::reference {

/// The derivative of one element by one that it is made from.
template <class Real>
struct Slope {
  /// It has a special value where there is no derivative, or a formula for it may fail.
  Float<Real> value;
  /// Those that it takes to apply it. Without any, it is 1 or -1.
  double roundings = 0;
  /// Its value on magnitudes, where that is more than its own.
  double mass = 0;
  /// By how much a gradient may grow while the factors of this slope are applied one by one.
  double growth = 1;

  static Slope unit(double sign = 1) { return {Float<Real>::of(sign)}; }
  static Slope unknown() { return {Float<Real>::of(NAN)}; }

  /// Of a choice among several operands. Where they tie, compilers split the gradient in any way.
  static Slope share(bool is_chosen, bool may_be_chosen, bool may_be_passed_over) {
    if (!may_be_passed_over) return unit();
    return {{is_chosen ? 1.0 : 0.0, {0, may_be_chosen ? 1.0 : 0.0}, {}}, 2};
  }
};

/// The gradient by one element, so far.
template <class Real>
struct Adjoint {
  Real exact = 0;
  Interval<Real> core = Interval<Real>::point(0);
  double mass = 0;
  /// No partial result on the way here is larger.
  double reach = 1;
  /// The relative error of the worst term.
  double error = 0;
  double terms = 0;
  double unit_roundoff = 0;
  bool is_unknown = false;

  static Adjoint seed(const Float<Real>& x) {
    if (x.specials.any()) return {.is_unknown = true};
    return {.exact = x.exact, .core = x.finite, .mass = x.finite.size(), .terms = 1};
  }

  double total_error() const { return error + (std::max(terms - 1, 0.0) * unit_roundoff); }
};

template <class Real>
using Adjoints = std::vector<Adjoint<Real>>;

/// The coarser of the dtypes between which a gradient passes.
struct Precision {
  Precision(const Contract& contract, DType a, DType b)
      : unit_roundoff(std::max(float_format(a).unit_roundoff, float_format(b).unit_roundoff)),
        underflow(std::max(Rounding(contract, a).underflow(), Rounding(contract, b).underflow())),
        limit(std::min(float_format(a).max_finite, float_format(b).max_finite) / 2) {}

  double unit_roundoff;
  double underflow;
  double limit;
};

/// The chain rule, under one contract.
template <class Real>
class Chain {
 public:
  explicit Chain(const Contract& contract)
      : contract_(contract), reassociates_(contract.allows(Term::Reassociation)) {}

  /// Adds `from` times `slope` to `to`.
  void pass(const Adjoint<Real>& from, const Slope<Real>& slope, Adjoint<Real>& to,
            const Precision& precision) {
    ++passes_;
    // Even a gradient of zero becomes NaN beside an infinite slope.
    to.is_unknown = to.is_unknown || from.is_unknown || slope.value.specials.any();
    if (to.is_unknown || from.mass == 0) return;
    const double size = std::max(slope.value.finite.size(), slope.mass);
    const double reach =
        std::max(reassociates_ ? from.reach : 1, from.mass) * std::max({1.0, size, slope.growth});
    const double error = from.total_error() + (slope.roundings * precision.unit_roundoff);
    to.is_unknown =
        !(std::max(reach, to.mass + (from.mass * size)) * std::exp(error) <= precision.limit);
    if (to.is_unknown || size == 0) return;

    Interval<Real> term = from.core * slope.value.finite;
    if (slope.roundings > 0) {
      term = term.widened(precision.underflow * reach * (slope.roundings + from.terms));
      to.error = std::max(to.error, error);
      to.terms += 1;
    } else {
      // Sums of sums may be flattened, but never into more terms than there are passes.
      to.error = std::max(to.error, from.error);
      to.terms = std::min(to.terms + from.terms, passes_);
    }
    to.exact = to.exact + (from.exact * slope.value.exact);
    to.core = to.core + term;
    // A mass that underflowed would pass for a gradient that is exactly zero.
    to.mass += std::max(from.mass * size, DBL_TRUE_MIN);
    to.reach = std::max(to.reach, reach);
    to.unit_roundoff = std::max({to.unit_roundoff, from.unit_roundoff, precision.unit_roundoff});
  }

  Float<Real> enclosure(const Adjoint<Real>& x, DType dtype) const {
    Float<Real> result{x.exact, x.core, {}};
    const Rounding rounding(contract_, dtype);
    // The last factor covers the rounding of masses, which are summed to nearest.
    const double slack = std::expm1(x.total_error()) * x.mass * (1 + 0x1p-20);
    if (x.is_unknown || !std::isfinite(slack)) {
      result.exact = NAN;
      result.allow_anything();
    } else if (x.total_error() > 0) {
      result.finite = x.core.widened(slack + (x.terms * rounding.underflow()));
    }
    return rounding.confined(std::move(result));
  }

 private:
  const Contract& contract_;
  bool reassociates_;
  double passes_ = 0;
};

}  // namespace tgauge::reference
