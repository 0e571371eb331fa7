#include "reference/composite_rules.h"

#include <algorithm>

namespace tgauge::reference {
namespace {

/// Adds `slack(position)` to both sides of each element.
template <class Real, class Slack>
void widen(Enclosed<Real>& x, const Contract& contract, const Slack& slack) {
  const Rounding rounding(contract, x.type.dtype);
  for (int64_t i = 0; i < x.size(); ++i) {
    Float<Real>& element = x.floats[i];
    if (element.finite.empty()) continue;
    const double amount = slack(i);
    if (!std::isfinite(amount)) {
      element.allow_anything();
      continue;
    }
    element.finite = element.finite.widened(amount);
    element = rounding.confined(element);
  }
  x.region = {};
}

/// Folding the shift into a base-2 exponential, or rescaling block by block, rounds a logit again.
template <class Real>
void shifted_logits(const Task<Real>& task, Enclosed<Real>& result) {
  const double u = float_format(task.result.dtype).unit_roundoff;
  widen(result, task.contract(), [&](int64_t i) { return u * result.floats[i].finite.size(); });
}

/// E[x^2] - E[x]^2 is off by at most 3 gamma(n + 2) E[x^2], and so may be negative.
template <class Real>
void one_pass_variance(const Task<Real>& task, Enclosed<Real>& result) {
  const int64_t count = task[0].size() / std::max<int64_t>(result.size(), 1);
  const auto n = static_cast<double>(count);
  const FloatFormat& format = float_format(task.result.dtype);
  const double gamma = std::expm1((n + 2) * std::log1p(format.unit_roundoff));
  const double underflow = Rounding(task.contract(), format).underflow();
  widen(result, task.contract(), [&](int64_t row) {
    double squares = 0;
    for (const Float<Real>& x : std::span(task[0].floats).subspan(row * count, count)) {
      squares += x.finite.size() * x.finite.size();
    }
    if (squares * (1 + gamma) > format.max_finite) return kInfinity;
    return (3 * gamma * squares / n) + (squares > 0 ? 4 * underflow : 0);
  });
}

/// Compilers compute sample positions in f32, so a weight is off by a few roundings of a position.
/// They may also interpolate as a + (b - a) * t, and may give a neighbour the weight zero.
template <class Real>
void linear_resize(const Task<Real>& task, Enclosed<Real>& result) {
  double largest = task[0].has_specials() ? kInfinity : 0;
  for (const Float<Real>& x : task[0].floats) largest = std::max(largest, x.finite.size());
  const FloatFormat& format = float_format(task.result.dtype);
  if (2 * largest > format.max_finite) {
    for (int64_t i = 0; i < result.size(); ++i) result.allow_anything(i);
    return;
  }
  double error = 0;
  for (int64_t axis = 0; axis < task.call.rank(); ++axis) {
    const int64_t length = task.call.shape()[axis];
    if (length == task.result.shape[axis] && !task.op().has("scales")) continue;
    error +=
        (8 * kF32Format.unit_roundoff * static_cast<double>(length)) + (2 * format.unit_roundoff);
  }
  widen(result, task.contract(), [&](int64_t) { return error * largest; });
}

/// Most libraries approximate the sigmoid as a whole.
template <class Real>
void whole_sigmoid(const Task<Real>& task, Enclosed<Real>& result) {
  result.region = {};
  result.include(approximate(Function::Sigmoid, task[0], task.contract()));
}

}  // namespace

bool has_fixed_form(const OpDef& op) { return op.name == "Variance"; }

template <class Real>
CompositeRule<Real> composite_rule(const Operation& op, const Contract& contract) {
  if (op.name() == "Sigmoid") return whole_sigmoid<Real>;
  if (!contract.allows(Term::CompositeForms)) return nullptr;
  if (op.name() == "BelowMax") return shifted_logits<Real>;
  if (op.name() == "Variance") return one_pass_variance<Real>;
  if (op.name() == "Resize" && op.choice("mode") == "linear") return linear_resize<Real>;
  return nullptr;
}

template CompositeRule<double> composite_rule(const Operation&, const Contract&);
template CompositeRule<Precise> composite_rule(const Operation&, const Contract&);

}  // namespace tgauge::reference
