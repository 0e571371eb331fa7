#include "reference/kernels/narrow.h"

#include <algorithm>

#include "reference/elements/conversions.h"
#include "reference/kernels/mapping.h"

namespace tgauge::reference {
namespace {

/// The powers of two that f8e8m0 holds have no sign, and no zero.
double rounded_exponent(double x, const std::string& mode) {
  if (x < kE8M0Format.min_normal || x > kE8M0Format.max_finite) return x;
  const double below = std::ldexp(1.0, std::ilogb(x));
  const bool rises = mode == "up" ? x > below : mode == "nearest" && x >= 1.5 * below;
  return rises ? 2 * below : below;
}

/// It never decreases, but for giving NaN.
double narrowed(double x, const Operation& cast, DType to) {
  const FloatFormat& format = float_format(to);
  const bool is_exponent = to == DType::F8E8M0;
  const double rounded = is_exponent ? rounded_exponent(x, cast.choice("round_mode"))
                                     : round_to(x, format, Toward::Nearest);
  const double inside =
      std::clamp(rounded, is_exponent ? format.min_normal : -format.max_finite, format.max_finite);
  if (inside == rounded || cast.flag("saturate") || to == DType::F4E2M1) return inside;
  return to == DType::F8E5M2 ? rounded * kInfinity : NAN;
}

template <class Real>
Float<Real> to_narrow_float(const Float<Real>& x, const Operation& cast, DType to) {
  const auto of = [&](double value) { return Float<Real>::of(narrowed(value, cast, to)); };
  Float<Real> y{
      of(to_double(x.exact, Toward::Nearest)).exact, Interval<Real>::none(), {x.specials.nan}};
  if (x.specials.plus) y.include(of(kInfinity));
  if (x.specials.minus) y.include(of(-kInfinity));
  if (!x.finite.empty()) {
    const double lo = to_double(x.finite.lo, Toward::Down);
    const double hi = to_double(x.finite.hi, Toward::Up);
    const double most = float_format(to).max_finite;
    for (const double end : {lo, hi, std::clamp(most, lo, hi), std::clamp(-most, lo, hi)})
      y.include(of(end));
  }
  // ONNX leaves these open.
  if ((to == DType::F4E2M1 && x.specials.nan) || (to == DType::F8E8M0 && x.may_be_negative()))
    y.allow_anything();
  return y;
}

/// ONNX's Cast truncates, and its page on these dtypes rounds. Both leave open what is out of
/// range.
template <class Real>
Int to_narrow_integer(const Float<Real>& x, DType to) {
  const Real lo = std::min(truncated(x.finite.lo), round_even(x.finite.lo));
  const Real hi = std::max(truncated(x.finite.hi), round_even(x.finite.hi));
  if (x.specials.any() || lo < static_cast<double>(lowest(to)) ||
      hi > static_cast<double>(highest(to)))
    return {0, lowest(to), highest(to)};
  const Real exact = is_nan(x.exact) ? lo : std::clamp(truncated(x.exact), lo, hi);
  return {to_integer(exact), to_integer(lo), to_integer(hi)};
}

}  // namespace

template <class Real>
Enclosed<Real> narrowing_cast(const Task<Real>& task) {
  const Enclosed<Real>& x = task[0];
  const DType to = task.result.dtype;
  if (is_float(to)) {
    return generated<Real>(task.result, [&](int64_t i) {
      return to_narrow_float(x.holds_floats() ? x.floats[i] : from_integer<Real>(x.ints[i]),
                             task.op(), to);
    });
  }
  if (!x.holds_floats()) return cast(x, to, task.contract());
  return generated<Real>(task.result,
                         [&](int64_t i) { return to_narrow_integer(x.floats[i], to); });
}

/// Enclosures know neither a NaN's bits nor a zero's sign, nor the bits of what was rounded.
template <class Real>
Enclosed<Real> bit_cast(const Task<Real>& task) {
  const Enclosed<Real>& x = task[0];
  const auto recast = [&](const Tensor& from) {
    return Enclosed<Real>::of(Tensor(task.result, std::string(from.bytes())), task.contract());
  };
  if (!x.holds_floats()) {
    std::vector<Wide> values;
    values.reserve(x.ints.size());
    for (const Int& element : x.ints) values.push_back(element.exact);
    Enclosed<Real> result = recast(Tensor::from_integers(x.type, values));
    for (int64_t i = 0; i < x.size(); ++i) {
      if (!x.ints[i].is_single()) result.allow_anything(i);
    }
    return result;
  }
  std::vector<double> values;
  std::vector<double> with_other_zero;
  for (const Float<Real>& element : x.floats) {
    values.push_back(
        to_double(element.specials.any() ? element.exact : element.finite.lo, Toward::Nearest) +
        0.0);
    with_other_zero.push_back(values.back() == 0 ? -0.0 : values.back());
  }
  Enclosed<Real> result = recast(Tensor::from_reals(x.type, values));
  result.include(recast(Tensor::from_reals(x.type, with_other_zero)));
  for (int64_t i = 0; i < x.size(); ++i) {
    if (!x.floats[i].is_single() || x.floats[i].specials.nan) result.allow_anything(i);
  }
  return result;
}

template Enclosed<double> narrowing_cast(const Task<double>&);
template Enclosed<Precise> narrowing_cast(const Task<Precise>&);
template Enclosed<double> bit_cast(const Task<double>&);
template Enclosed<Precise> bit_cast(const Task<Precise>&);

}  // namespace tgauge::reference
