#include <cmath>

#include "fuzz/rules/rules.h"
#include "ir/base/error.h"

namespace tgauge::rules {
namespace {

constexpr DTypeSet kBytes{DType::I8, DType::U8};

DType allowed_dtype(Draft& draft, DTypeSet wanted) {
  const DTypeSet allowed = wanted & draft.plan().profile.dtypes;
  require(!allowed.empty(), "the profile leaves no dtype");
  return draft.choose.one_of(allowed.members());
}

/// The shape of the scale for a whole tensor, for one axis, or for blocks along one.
Shape draw_granularity(Draft& draft, const Wire& x, Attrs& attrs) {
  if (x.rank() == 0 || draft.plan().opset < 13 || !draft.choose.chance(0.4)) return {};
  const int64_t axis = draft.choose.below(x.rank());
  attrs["axis"] = draft.written(axis, x.rank());
  Shape shape = x.shape();
  if (draft.plan().opset < 21 || shape[axis] < 3 || !draft.choose.chance(0.2)) return {shape[axis]};
  attrs["block_size"] = 2;
  shape[axis] = (shape[axis] + 1) / 2;
  return shape;
}

void quantize(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.dtypes = kFloats});
  const bool wide =
      draft.plan().opset >= 21 && x.dtype() == DType::F32 && draft.choose.chance(0.15);
  const DType to = allowed_dtype(draft, wide ? kBytes | DTypeSet{DType::I16, DType::U16} : kBytes);
  Attrs attrs;
  const Shape shape = draw_granularity(draft, x, attrs);
  const Wire scale = draw_scale(draft, x.dtype(), to, shape);
  const bool is_named = draft.plan().opset >= 21 && draft.choose.chance(0.15);
  if (is_named) attrs["output_dtype"] = std::string(to_string(to));
  if (draft.plan().opset >= 23 && draft.choose.chance(0.1)) attrs["precision"] = std::string("f32");
  const bool implied =
      is_named ? draft.choose.chance(0.6) : to == DType::U8 && draft.choose.chance(0.2);
  x.then(op.id, {scale, implied ? Wire() : draw_zero_point(draft, to, shape)}, attrs);
}

void dequantize(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op);
  const DType to = allowed_dtype(draft, draft.plan().opset >= 19 && draft.choose.chance(0.2)
                                            ? kHalves | DTypeSet{DType::F32}
                                            : DTypeSet{DType::F32});
  Attrs attrs;
  const Shape shape = draw_granularity(draft, x, attrs);
  const Wire scale = draw_scale(draft, to, x.dtype(), shape);
  if (draft.plan().opset >= 23 && draft.choose.chance(0.1))
    attrs["output_dtype"] = std::string(to_string(to));
  // ONNX gives i32 no zero point.
  const bool implied = x.dtype() == DType::I32 || draft.choose.chance(0.2);
  x.then(op.id, {scale, implied ? Wire() : draw_zero_point(draft, x.dtype(), shape)}, attrs);
}

/// The operands after `x` of a product of quantised tensors. `channels` is the shape of the
/// weights' scale and zero point, and `depth` the length of each sum.
Wires product_operands(Draft& draft, const OpDef& op, const Wire& x, const Shape& shape,
                       const Shape& channels, int64_t depth) {
  const DType dtype = draft.choose.chance(0.3) ? allowed_dtype(draft, kBytes) : x.dtype();
  const Wire weights = draft.exactly({dtype, shape});
  if (!is_among(op.id, {Op::QLinearMatMul, Op::QLinearConv})) {
    const size_t given = draft.choose.one_of({3, 3, 1, 2});
    Wires operands{weights};
    if (given > 1) operands.push_back(draw_zero_point(draft, x.dtype(), {}));
    if (given > 2) operands.push_back(draw_zero_point(draft, dtype, channels));
    return operands;
  }
  // A result's step that keeps most sums from saturating.
  const double step =
      draft.choose.one_of({0.25, 0.11, 0.6, 0.03}) * std::sqrt(static_cast<double>(depth));
  return {draw_scale(draft, DType::F32, x.dtype(), {}),
          draw_zero_point(draft, x.dtype(), {}),
          weights,
          draw_scale(draft, DType::F32, dtype, channels),
          draw_zero_point(draft, dtype, channels),
          draft.constant(Tensor::scalar(DType::F32, step)),
          draw_zero_point(draft, x.dtype(), {})};
}

void matmul(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.min_rank = 2, .max_rank = 4});
  const Shape shape = right_factor_shape(draft, x.shape());
  const Shape columns = shape.size() == 2 && draft.choose.chance(0.5) ? Shape{shape[1]} : Shape();
  x.then(op.id, product_operands(draft, op, x, shape, columns, x.shape().back()));
}

void convolution(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.min_rank = 3, .max_rank = 5});
  const Convolution conv = draw_convolution(draft, x.shape(), false);
  const Shape channels = draft.choose.chance(0.3) ? Shape{conv.out_channels} : Shape();
  Wires operands = product_operands(draft, op, x, conv.weights, channels,
                                    element_count(conv.weights) / conv.out_channels);
  if (op.id == Op::QLinearConv && draft.choose.chance(0.6)) {
    operands.push_back(draft.parameter(
        draw_integers(draft.choose, {DType::I32, {conv.out_channels}}, -2000, 2000)));
  }
  x.then(op.id, operands, conv.attrs);
}

}  // namespace

Wire draw_scale(Draft& draft, DType scale_dtype, DType dtype, const Shape& shape) {
  const double step = byte_size(dtype) == 1 ? 0x1p-4 : 0x1p-9;
  const bool powers_of_two = draft.choose.chance(0.4);
  Random random = draft.choose.spawn();
  std::vector<double> scales(element_count(shape));
  for (double& scale : scales) {
    scale = powers_of_two ? std::ldexp(step, static_cast<int>(random.below(3)) - 1)
                          : step * (0.4 + random.unit());
  }
  return draft.constant(Tensor::from_reals({scale_dtype, shape}, scales));
}

Wire draw_zero_point(Draft& draft, DType dtype, const Shape& shape) {
  const auto middle = static_cast<int64_t>((lowest(dtype) + highest(dtype) + 1) / 2);
  const auto spread = draft.choose.one_of<int64_t>({0, 10, 127});
  return draft.constant(
      draw_integers(draft.choose, {dtype, shape}, middle - spread, middle + spread));
}

Rules::Part quantised() {
  return {"fuzz/rules/quantised.cpp",
          {{{Op::QuantizeLinear}, quantize},
           {{Op::DequantizeLinear}, dequantize},
           {{Op::MatMulInteger, Op::QLinearMatMul}, matmul},
           {{Op::ConvInteger, Op::QLinearConv}, convolution}}};
}

}  // namespace tgauge::rules
