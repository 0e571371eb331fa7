#include <fmt/core.h>

#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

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

}  // namespace

template <class Real>
Enclosed<Real> cast(const Enclosed<Real>& x, DType to, const Contract& contract) {
  if (to == x.type.dtype) return x;
  const TensorType type{to, x.type.shape};
  if (is_float(to)) {
    const Rounding round(contract, to);
    return generated<Real>(type, [&](int64_t i) {
      return round(x.holds_floats() ? x.floats[i] : from_integer<Real>(x.ints[i]));
    });
  }
  const IntArithmetic in_dtype(to, false);
  return generated<Real>(type, [&](int64_t i) {
    return x.holds_floats() ? to_integer_dtype(x.floats[i], to) : in_dtype.convert(x.ints[i]);
  });
}

template Enclosed<double> cast(const Enclosed<double>&, DType, const Contract&);
template Enclosed<Precise> cast(const Enclosed<Precise>&, DType, const Contract&);

}  // namespace tgauge::reference
