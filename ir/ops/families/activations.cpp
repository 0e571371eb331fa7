#include <numbers>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

/// A constant that ONNX's own definition holds in f32, whatever the dtype of `like`.
Wire single_precision(const Wire& like, double value) {
  return like.constant(Tensor::scalar(DType::F64, value)).cast(DType::F32).cast(like.dtype());
}

/// `x` where it isn't negative, and else `below`.
Wire rectified(const Wire& x, const Wire& below) { return where(x < 0, below, x); }

Wire exponential_unit(const Expansion& in) {
  return rectified(in[0], (in[0].then(Op::Exp) - 1) * in.op.real("alpha"));
}

Wire within_zero_and_one(const Wire& x) { return at_most(at_least(x, 0), 1); }

Types prelu_type(const Call& call) {
  require_same_dtype(call);
  if (!broadcasts_to(call.shape(1), call.shape())) {
    reject("the slope {} doesn't broadcast to {}", list_text(call.shape(1)),
           list_text(call.shape()));
  }
  return same_type(call);
}

Types clip_type(const Call& call) {
  require_same_dtype(call);
  require_scalar(call, 1);
  require_scalar(call, 2);
  return same_type(call);
}

Wires expand_clip(const Expansion& in) {
  const Wire raised = in[1] ? in[0].then(Op::Max, {in[1].reshape({})}) : in[0];
  return {in[2] ? raised.then(Op::Min, {in[2].reshape({})}) : raised};
}

Wires expand_gelu(const Expansion& in) {
  const Wire x = in[0];
  Wire gate;
  if (in.op.choice("approximate") == "tanh") {
    const Wire cube = x * x * x;
    const Wire cubic = x + cube * single_precision(x, 0.044715);
    gate = (cubic * single_precision(x, std::numbers::sqrt2 * std::numbers::inv_sqrtpi))
               .then(Op::Tanh);
  } else {
    gate = (x / std::numbers::sqrt2).then(Op::Erf);
  }
  const Wire half = x * 0.5;
  return {half * (gate + 1)};
}

Wires expand_softplus(const Expansion& in) {
  const Wire tail = ((-in[0].then(Op::Abs)).then(Op::Exp) + 1).then(Op::Log);
  return {at_least(in[0], 0) + tail};
}

Wires expand_celu(const Expansion& in) {
  const double alpha = in.op.real("alpha");
  const Wire below = ((in[0] / alpha).then(Op::Exp) - 1) * alpha;
  return {at_least(in[0], 0) + at_most(below, 0)};
}

Wires expand_shrink(const Expansion& in) {
  const Wire x = in[0];
  const double bias = in.op.real("bias");
  const double width = in.op.real("lambd");
  const Wire above = where(x > width, x - bias, x.scalar(0));
  return {where(x < -width, x + bias, above)};
}

Wire swish(const Expansion& in) { return in[0] * (in[0] * in.op.real("alpha")).then(Op::Sigmoid); }

Types gated_type(const Call& call) {
  require_same_dtype(call);
  require_shape(call, 1, call.shape());
  return same_type(call);
}

}  // namespace

Rows activations() {
  using In = const Expansion&;
  return {
      {.id = Op::Relu,
       .dtypes = {{1, kIeeeFloats}, {13, kBf16}, {14, kSigned}},
       .infer = same_type,
       .expand = [](In in) -> Wires { return {at_least(in[0], 0)}; }},
      {.id = Op::LeakyRelu,
       .dtypes = floats(1, 16),
       .attrs = {real_attr("alpha", 0.01F)},
       .infer = same_type,
       .expand = [](In in) -> Wires { return {rectified(in[0], in[0] * in.op.real("alpha"))}; }},
      {.id = Op::PRelu,
       .operands = {2, 2},
       .dtypes = {{1, kIeeeFloats}, {9, kLongIntegers}, {16, kBf16}},
       .infer = prelu_type,
       .expand = [](In in) -> Wires { return {rectified(in[0], in[0] * in[1])}; },
       .overflow = Overflow::Wraps},
      {.id = Op::Clip,
       .operands = {1, 3},
       .dtypes = {{1, kIeeeFloats}, {12, kIntegers}, {13, kBf16}},
       .infer = clip_type,
       .expand = expand_clip,
       .early_scalar_attrs = {"min", "max"}},
      {.id = Op::Elu,
       .dtypes = floats(1, 22),
       .attrs = {real_attr("alpha", 1)},
       .infer = same_type,
       .expand = [](In in) -> Wires { return {exponential_unit(in)}; }},
      {.id = Op::Selu,
       .dtypes = floats(1, 22),
       .attrs = {real_attr("alpha", 1.67326319F), real_attr("gamma", 1.05070102F)},
       .infer = same_type,
       .expand = [](In in) -> Wires { return {exponential_unit(in) * in.op.real("gamma")}; }},
      {.id = Op::Gelu,
       .dtypes = floats(20),
       .attrs = {choice_attr("approximate", {"none", "tanh"})},
       .infer = same_type,
       .expand = expand_gelu},
      {.id = Op::Softplus, .dtypes = floats(1, 22), .infer = same_type, .expand = expand_softplus},
      {.id = Op::HardSigmoid,
       .dtypes = floats(1, 22),
       .attrs = {real_attr("alpha", 0.2F), real_attr("beta", 0.5F)},
       .infer = same_type,
       .expand = [](In in) -> Wires {
         return {within_zero_and_one((in[0] * in.op.real("alpha")) + in.op.real("beta"))};
       }},
      {.id = Op::HardSwish,
       .dtypes = floats(14, 22),
       .infer = same_type,
       .expand = [](In in) -> Wires {
         return {in[0] * within_zero_and_one((in[0] * single_precision(in[0], 1.0 / 6)) + 0.5)};
       }},
      {.id = Op::Celu,
       .dtypes = {{12, {DType::F32}}, {28, kFloats}},
       .attrs = {real_attr("alpha", 1)},
       .infer = same_type,
       .expand = expand_celu},
      {.id = Op::Mish,
       .dtypes = floats(18, 22),
       .infer = same_type,
       .expand = [](In in) -> Wires { return {in[0] * in[0].then(Op::Softplus).then(Op::Tanh)}; }},
      {.id = Op::Shrink,
       .dtypes = {{9, kIeeeFloats}},
       .attrs = {real_attr("bias", 0), real_attr("lambd", 0.5F)},
       .infer = same_type,
       .expand = expand_shrink,
       .lacked_dtypes = kIntegers},
      {.id = Op::Softsign,
       .dtypes = floats(1, 22),
       .infer = same_type,
       .expand = [](In in) -> Wires { return {in[0] / (in[0].then(Op::Abs) + 1)}; }},
      {.id = Op::ThresholdedRelu,
       .dtypes = floats(10, 22),
       .attrs = {real_attr("alpha", 1)},
       .infer = same_type,
       .expand = [](In in) -> Wires {
         const Wire is_kept = in[0] > in.op.real("alpha");
         return {where(is_kept, in[0], in[0].scalar(0))};
       }},
      {.id = Op::Swish,
       .dtypes = floats(24),
       .attrs = {real_attr("alpha", 1)},
       .infer = same_type,
       .expand = [](In in) -> Wires { return {swish(in)}; }},
      {.id = Op::SwiGLU,
       .operands = {2, 2},
       .dtypes = floats(28),
       .attrs = {real_attr("alpha", 1)},
       .infer = gated_type,
       .expand = [](In in) -> Wires { return {swish(in) * in[1]}; }},
      {.id = Op::GeGLU,
       .operands = {2, 2},
       .dtypes = floats(29),
       .attrs = {choice_attr("approximate", {"none", "tanh"})},
       .infer = gated_type,
       .expand = [](In in) -> Wires {
         const Wire gate = at_least_f32(in[0]).then(Op::Gelu, {}, in.op.attrs());
         return {(gate * at_least_f32(in[1])).cast(in.dtype())};
       }},
  };
}

}  // namespace tgauge::ops
