#include "fuzz/rules/rules.h"
#include "ir/base/error.h"

namespace tgauge::rules {
namespace {

Wire narrow_constant(Draft& draft, DType dtype, const Shape& shape) {
  return draft.constant(
      draw_tensor(draft.choose, {dtype, shape}, InputMode::Ordinary, Domain::Any));
}

/// One scale, or one for each position or each block along an axis.
Shape draw_granularity(Draft& draft, const Shape& shape, Attrs& attrs) {
  const size_t kind = draft.choose.weighted({1, 1, draft.plan().opset >= 21 ? 2.0 : 0.0});
  if (kind == 0) return {};
  const int64_t axis = draft.choose.below(std::ssize(shape));
  attrs["axis"] = axis;
  if (kind == 1) return {shape[axis]};
  const int64_t block = draft.choose.between(2, 4);
  attrs["block_size"] = block;
  Shape blocks = shape;
  blocks[axis] = (shape[axis] + block - 1) / block;
  return blocks;
}

}  // namespace

void add_narrow_group(Draft& draft) {
  Choices& choose = draft.choose;
  const DType dtype = choose.one_of((kNarrow - DTypeSet{DType::F8E8M0}).members());
  const Wire x = draft.operand(def_of(Op::QuantizeLinear), {.dtypes = {DType::F32}, .min_rank = 1});
  Attrs saturation;
  if (is_float(dtype) && bit_width(dtype) == 8)
    maybe_set(draft, def_of(Op::Cast), saturation, "saturate");
  if (is_float(dtype) && choose.chance(0.4)) {
    saturation["to"] = std::string(to_string(dtype));
    (x * choose.one_of({1.0, 128.0, 0x1p-6, 0x1p14}))
        .then(Op::Cast, {}, saturation)
        .cast(DType::F32);
    return;
  }
  Attrs attrs;
  const Shape shape = draw_granularity(draft, x.shape(), attrs);
  const Wire scale = draw_scale(draft, DType::F32, is_float(dtype) ? DType::I16 : DType::I8, shape);
  // ONNX has no zero point but 0 for a float.
  const Wire zero = is_float(dtype) ? draft.constant(Tensor::filled({dtype, shape}, 0))
                                    : narrow_constant(draft, dtype, shape);
  if (choose.chance(0.5)) {
    x.then(Op::Add, {narrow_constant(draft, dtype, x.shape())
                         .then(Op::DequantizeLinear, {scale, zero}, attrs)});
    return;
  }
  saturation.insert(attrs.begin(), attrs.end());
  x.then(Op::QuantizeLinear, {scale, zero}, saturation)
      .then(Op::DequantizeLinear, {scale, zero}, attrs);
}

}  // namespace tgauge::rules
