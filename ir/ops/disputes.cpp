#include "ir/ops/disputes.h"

#include <algorithm>

#include "ir/base/tensor.h"
#include "ir/ops/geometry.h"

namespace tgauge {
namespace {

/// The axes of a pool with `ceil_mode`. Empty for any other call.
std::vector<WindowAxis> ceil_mode_axes(const Call& call) {
  if (!call.op.has("ceil_mode") || !call.op.flag("ceil_mode")) return {};
  return pool_window(call.op, call.shape()).axes;
}

/// Empty for anything but a ConvTranspose.
std::vector<WindowAxis> transposed_axes(const Call& call) {
  if (!call.op.is(Op::ConvTranspose)) return {};
  return conv_transpose_window(call.op, call.shape(0), call.shape(1)).axes;
}

bool leaves_a_rest(const WindowAxis& axis) {
  const int64_t padded = axis.pad_before + axis.input + axis.pad_after;
  return ((axis.output - 1) * axis.stride) + axis.span() < padded;
}

}  // namespace

bool is_uneven_valid_pool(const Call& call) {
  return std::ranges::any_of(ceil_mode_axes(call), [&](const WindowAxis& axis) {
    return call.op.choice("auto_pad") == "VALID" && leaves_a_rest(axis) &&
           axis.output * axis.stride < axis.input;
  });
}

bool drops_last_window(const Call& call) {
  return std::ranges::any_of(ceil_mode_axes(call), leaves_a_rest);
}

bool has_odd_transposed_pad(const Call& call) {
  return std::ranges::any_of(transposed_axes(call), [&](const WindowAxis& axis) {
    return !call.op.ints("output_shape").empty() && axis.pad_before != axis.pad_after;
  });
}

bool has_disputed_same_length(const Call& call) {
  return std::ranges::any_of(transposed_axes(call), [&](const WindowAxis& axis) {
    const int64_t full = (axis.stride * (axis.input - 1)) + axis.span();
    return call.op.choice("auto_pad").starts_with("SAME") && !call.op.has("output_shape") &&
           axis.output + axis.pad_before + axis.pad_after != full;
  });
}

int64_t ScaledAxis::length_in_f32() const {
  return static_cast<int64_t>(nearest_in(DType::F32, length()));
}

std::vector<ScaledAxis> scaled_axes(const Call& call) {
  if (!call.op.is(Op::Resize)) return {};
  const Ints listed = call.op.has("axes") ? resolve_axes(call.op.ints("axes"), call.rank())
                                          : count_up(0, call.rank());
  std::vector<ScaledAxis> axes;
  for (const double scale : call.op.reals("scales")) {
    const int64_t axis = listed[axes.size()];
    axes.push_back({axis, call.shape()[axis], scale});
  }
  return axes;
}

bool may_count_overhang(const Call& call) {
  if (!call.op.is(Op::AveragePool) || !call.op.flag("count_include_pad")) return false;
  return std::ranges::any_of(pool_window(call.op, call.shape()).axes, [](const WindowAxis& axis) {
    return ((axis.output - 1) * axis.stride) + axis.span() >
           axis.pad_before + axis.input + axis.pad_after;
  });
}

DTypeSet dtypes_broken_in_onnx(const OpDef& op, int opset) {
  // One function has f32 constants, and the other calls an op that got bf16 later.
  if (op.id == Op::MeanVarianceNormalization) return kFloats - DTypeSet{DType::F32};
  if (op.id == Op::SoftmaxCrossEntropyLoss && opset < 22) return {DType::BF16};
  return {};
}

bool is_broken_in_onnx(const Call& call, int opset) {
  if (call.op.is(Op::Einsum)) return stretches_letter(call);
  const DTypeSet broken = dtypes_broken_in_onnx(call.op.def(), opset);
  return !broken.empty() && broken.contains(call.dtype());
}

}  // namespace tgauge
