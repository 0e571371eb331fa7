#pragma once

#include "ir/case/contract.h"
#include "reference/elements/float.h"

namespace tgauge::reference {

/// What a contract lets a compiler do when it puts a result into one float dtype.
class Rounding {
 public:
  Rounding(const Contract& contract, DType dtype) : Rounding(contract, float_format(dtype)) {
    flushes_ = flushes_ && !is_narrow(dtype);
  }
  Rounding(const Contract& contract, const FloatFormat& format)
      : format_(format),
        excess_precision_(contract.allows(Term::ExcessPrecision)),
        flushes_(contract.may_flush()) {}

  const FloatFormat& format() const { return format_; }
  bool has_excess_precision() const { return excess_precision_; }
  /// The most that one operation can lose to underflow.
  double underflow() const { return flushes_ ? format_.min_normal : format_.min_subnormal; }

  /// One rounding. With excess precision the ends go outward, so that the unrounded value and its
  /// rounding to any wider format stay inside.
  template <class Real>
  [[gnu::always_inline]] Float<Real> operator()(Float<Real> x) const {
    if (!x.finite.empty()) {
      x.finite.lo =
          round_to(x.finite.lo, format_, excess_precision_ ? Toward::Down : Toward::Nearest);
      x.finite.hi =
          round_to(x.finite.hi, format_, excess_precision_ ? Toward::Up : Toward::Nearest);
    }
    return confined(std::move(x));
  }

  /// Adds overflow and flushing to a result whose rounding error is already counted.
  template <class Real>
  [[gnu::always_inline]] Float<Real> confined(Float<Real> x) const {
    if (x.finite.empty()) return x;
    if (x.finite.hi > format_.max_finite) x.specials.plus = true;
    if (x.finite.lo < -format_.max_finite) x.specials.minus = true;
    if (!excess_precision_) x.finite = x.finite.within(-format_.max_finite, format_.max_finite);
    if (flushes_ && std::max(x.finite.lo, -x.finite.hi) < format_.min_normal) {
      x.finite = hull(x.finite, Interval<Real>::point(0));
    }
    return x;
  }

 private:
  FloatFormat format_;
  bool excess_precision_;
  bool flushes_;
};

}  // namespace tgauge::reference
