#include <cmath>
#include <numbers>

#include "fuzz/patterns/patterns.h"

namespace tgauge::patterns {
namespace {

constexpr Need kRows{
    .dtypes = kFloats, .min_rank = 1, .fits = [](const Shape& shape) { return shape.back() > 1; }};

Wire squared(Draft& draft, const Wire& x) {
  return draft.choose.chance(0.25) ? x * x : x.then(Op::Pow, {number(x, 2)});
}

Ints trailing_axes(Draft& draft, const Wire& x) {
  if (x.rank() > 1 && draft.choose.chance(0.2)) return {-2, -1};
  return {draft.choose.chance(0.3) ? x.rank() - 1 : -1};
}

/// Divides by the root of the mean square, then perhaps scales and shifts.
void normalise(Draft& draft, const Wire& x, const Ints& axes) {
  const Wire mean = squared(draft, x).reduce(Op::ReduceMean, axes);
  const Wire root =
      (mean + number(x, draft.choose.one_of({1e-5, 1e-3, 0.1, 1e-12}))).then(Op::Sqrt);
  Wire y = includes(draft, 0.15, 1) ? x * root.then(Op::Reciprocal) : x / root;
  const Shape shape = x.shape();
  const Shape tail(shape.end() - std::ssize(axes), shape.end());
  if (includes(draft, 0.9)) y = y * weights(draft, x, tail, Domain::NonZero);
  if (includes(draft, 0.8)) y + weights(draft, x, tail);
}

void layer_norm(Draft& draft, Wire x) {
  const Ints axes = trailing_axes(draft, x);
  normalise(draft, x - x.reduce(Op::ReduceMean, axes), axes);
}

void rms_norm(Draft& draft, Wire x) { normalise(draft, x, trailing_axes(draft, x)); }

void residual_norm(Draft& draft, Wire x) {
  if (includes(draft, 0.4, 2)) x = x + row(draft, x);
  const Wire sum = x + draft.exactly(x.type());
  const Wires parameters{row(draft, x, Domain::NonZero), row(draft, x)};
  sum.then(Op::LayerNormalization, parameters);
}

void group_norm(Draft& draft, Wire x) {
  const Shape shape = x.shape();
  const int64_t groups = shape[1] % 2 == 0 ? 2 : 1;
  const Wires parameters{x.constant(Tensor::filled({x.dtype(), {groups}}, 1)),
                         x.constant(Tensor::filled({x.dtype(), {groups}}, 0))};
  Wire y = x.then(Op::Reshape, {}, {{"shape", Ints{0, groups, -1}}})
               .then(Op::InstanceNormalization, parameters)
               .reshape(shape);
  Shape channels(shape.size() - 1, 1);
  channels[0] = shape[1];
  if (includes(draft, 0.8)) y = y * weights(draft, x, channels, Domain::NonZero);
  if (includes(draft, 0.8)) y + weights(draft, x, channels);
}

void softmax(Draft& draft, Wire x) {
  const Ints axes{draft.any_axis(x)};
  if (includes(draft, 0.7, 4)) x = x - x.reduce(Op::ReduceMax, axes);
  const Wire powers = x.then(Op::Exp);
  const Wire shares = powers / powers.reduce(Op::ReduceSum, axes);
  if (includes(draft, 0.2)) shares.then(Op::Log);
}

/// x / 2 * (1 + `odd`), with the factors in any of the orders that exporters use.
void gate(Draft& draft, const Wire& x, const Wire& odd) {
  const Wire sum = odd + number(x, 1);
  const Wire half = number(x, 0.5);
  switch (draft.choose.below(3)) {
    case 0: (x * half) * sum; break;
    case 1: (x * sum) * half; break;
    default: (sum * half) * x;
  }
}

void gelu(Draft& draft, Wire x) {
  if (includes(draft, 0.3, 5)) x = x + row(draft, x);
  gate(draft, x, (x / number(x, std::numbers::sqrt2)).then(Op::Erf));
}

void tanh_gelu(Draft& draft, Wire x) {
  if (includes(draft, 0.3, 8)) x = x + row(draft, x);
  const Wire slope = number(x, std::sqrt(2 / std::numbers::pi));
  if (draft.choose.chance(0.6)) {
    const Wire cube = x.then(Op::Pow, {number(x, 3)});
    gate(draft, x, ((x + cube * number(x, 0.044715)) * slope).then(Op::Tanh));
  } else {
    const Wire factor = ((x * number(x, 0.044715)) * x) + number(x, 1);
    gate(draft, x, ((x * slope) * factor).then(Op::Tanh));
  }
}

/// SiLU, quick GELU, hard swish and Mish.
void self_gated(Draft& draft, Wire x) {
  const size_t kind = draft.choose.weighted({2, 4, 1, 1, 1});
  Wire factor;
  switch (kind) {
    case 0: factor = x.then(Op::Sigmoid); break;
    case 1: factor = (x * number(x, 1.702)).then(Op::Sigmoid); break;
    case 2: factor = then_one_of(draft, x, {Op::HardSigmoid}); break;
    case 3: factor = x.then(Op::Softplus).then(Op::Tanh); break;
    default: factor = (x + number(x, 3)).then(Op::Clip, {number(x, 0), number(x, 6)});
  }
  const Wire gated = x * factor;
  if (kind == 4) gated / number(x, 6);
}

void biased(Draft& draft, Wire x) {
  then_one_of(draft, x + row(draft, x),
              {Op::Gelu, Op::Softmax, Op::LogSoftmax, Op::LayerNormalization, Op::Relu});
}

void two_activations(Draft& draft, Wire x) { then_activation(draft, then_activation(draft, x)); }

}  // namespace

Patterns layers() {
  const Need image{.dtypes = kFloats, .min_rank = 3, .max_rank = 4};
  return {
      {"layer norm", 5, 7, Op::ReduceMean, kRows, layer_norm},
      {"RMS norm", 3, 6, Op::ReduceMean, kRows, rms_norm},
      {"residual norm", 1.5, 2, Op::LayerNormalization, kRows, residual_norm},
      {"group norm", 0.5, 3, Op::InstanceNormalization, image, group_norm},
      {"softmax", 1, 3, Op::Exp, kRows, softmax},
      {"GELU", 2.5, 5, Op::Erf, {}, gelu},
      {"tanh GELU", 3, 8, Op::Tanh, {}, tanh_gelu},
      {"self-gated", 2, 2, Op::Sigmoid, {}, self_gated},
      {"biased", 1, 2, Op::Softmax, kRows, biased},
      {"two activations", 1.5, 2, Op::Relu, {}, two_activations},
  };
}

}  // namespace tgauge::patterns
