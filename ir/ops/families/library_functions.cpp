#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Wire log_of(const Wire& x) { return x.then(Op::Log); }

/// (e^x + sign * e^-x) / 2
Wire hyperbolic(const Wire& x, double sign) {
  const Wire rising = x.then(Op::Exp);
  return (rising + (-x).then(Op::Exp) * sign) * 0.5;
}

Wire inverse_sinh(const Wire& x) {
  const Wire size = x.then(Op::Abs);
  const Wire y = log_of(size + (size * size + 1).then(Op::Sqrt));
  return where(x < 0, -y, y);
}

/// The other root of x^2 - 1 would give a number for x below -1.
Wire inverse_cosh(const Wire& x) {
  const Wire root = (x - 1).then(Op::Sqrt);
  return log_of(x + root * (x + 1).then(Op::Sqrt));
}

Wire inverse_tanh(const Wire& x) {
  const Wire above = log_of(x + 1);
  return (above - log_of(-x + 1)) * 0.5;
}

/// These two ops exist to be accurate near 0. There, five terms of their series are enough for f64.
Wire near_zero_or(const Wire& x, const Reals& coefficients, const Wire& elsewhere) {
  constexpr double kNear = 0x1p-12;
  const Wire small = clamped(x, -kNear, kNear);
  Wire series = small * coefficients.back();
  for (size_t i = coefficients.size() - 1; i-- > 0;) series = (series + coefficients[i]) * small;
  return where(x.then(Op::Abs) < kNear, series, elsewhere);
}

Wire log_of_one_plus(const Wire& narrow) {
  const Wire x = narrow.cast(DType::F64);
  return near_zero_or(x, {1, -1. / 2, 1. / 3, -1. / 4, 1. / 5}, log_of(x + 1));
}

Wire exp_less_one(const Wire& narrow) {
  const Wire x = narrow.cast(DType::F64);
  return near_zero_or(x, {1, 1. / 2, 1. / 6, 1. / 24, 1. / 120}, x.then(Op::Exp) - 1);
}

template <Wire (*formula)(const Wire&)>
OpDef function(Op id, const DTypeHistory& dtypes) {
  return {.id = id,
          .dtypes = dtypes,
          .infer = same_type,
          .expand = [](const Expansion& in) -> Wires {
            return {formula(at_least_f32(in[0])).cast(in.dtype())};
          },
          .is_library_function = true};
}

Wire sinh_of(const Wire& x) { return hyperbolic(x, -1); }
Wire cosh_of(const Wire& x) { return hyperbolic(x, 1); }

}  // namespace

Rows library_functions() {
  const DTypeHistory old = floats(9, 22);
  return {function<sinh_of>(Op::Sinh, old),
          function<cosh_of>(Op::Cosh, old),
          function<inverse_sinh>(Op::Asinh, old),
          function<inverse_cosh>(Op::Acosh, old),
          function<inverse_tanh>(Op::Atanh, old),
          function<log_of_one_plus>(Op::Log1p, floats(29)),
          function<exp_less_one>(Op::Expm1, floats(29))};
}

}  // namespace tgauge::ops
