#include "lowering/layout/views.h"

#include <algorithm>
#include <utility>

#include "ir/ops/geometry.h"

namespace tgauge::loops {
namespace {

/// Evenly spaced elements: one axis, or several that continue each other.
struct Run {
  int64_t length;
  int64_t stride;
};

/// The outermost first.
std::vector<Run> runs_of(const Buffer& buffer) {
  std::vector<Run> runs;
  for (size_t axis = 0; axis < buffer.strides.size(); ++axis) {
    const Run next{buffer.type.shape[axis], buffer.strides[axis]};
    if (next.length == 1) continue;
    if (!runs.empty() && runs.back().stride == next.length * next.stride) {
      runs.back() = {runs.back().length * next.length, next.stride};
    } else {
      runs.push_back(next);
    }
  }
  return runs;
}

bool has_padded_rows(const Buffer& buffer) {
  const std::vector<Run> runs = runs_of(buffer);
  return runs.size() == 2 && runs[1].stride == 1 && runs[0].stride > runs[1].length;
}

/// What every view starts from.
Buffer inherited(Buffer source, Fault fault) {
  if (fault == Fault::ViewLosesOffset) source.offset = 0;
  if (fault == Fault::StrideIgnoresPadding && has_padded_rows(source))
    source.strides = row_major_strides(source.type.shape);
  return source;
}

}  // namespace

bool is_view(const Operation& op) { return op.is_any({Op::Transpose, Op::Slice, Op::Expand}); }

Buffer viewed(const Buffer& source, const Call& call, const TensorType& result, Fault fault) {
  Buffer view = inherited(source, fault);
  const Ints strides = std::exchange(view.strides, {});
  view.type = result;
  if (call.op.is(Op::Transpose)) {
    for (const int64_t axis : permutation(call)) view.strides.push_back(strides[axis]);
  } else if (call.op.is(Op::Slice)) {
    for (const SliceAxis& axis : slice_axes(call)) {
      const int64_t stride = strides[view.strides.size()];
      view.offset += axis.start * stride;
      // A step that is never taken may be of any size.
      view.strides.push_back(axis.count == 1 ? stride : axis.step * stride);
    }
  } else {
    view.strides.assign(result.rank() - call.rank(), 0);
    for (int64_t axis = 0; axis < call.rank(); ++axis) {
      const bool repeats = call.shape()[axis] == 1 && fault != Fault::BroadcastAdvances;
      view.strides.push_back(repeats ? 0 : strides[axis]);
    }
  }
  return view;
}

std::optional<Buffer> reshaped(const Buffer& source, const Shape& shape, Fault fault) {
  Buffer view = inherited(source, fault);
  if (fault == Fault::ReshapeWithoutCopy && !std::ranges::is_sorted(view.strides, std::greater()))
    view.strides = row_major_strides(view.type.shape);
  std::vector<Run> runs = runs_of(view);
  view.type.shape = shape;
  view.strides.assign(shape.size(), 1);
  // Each new axis must lie within one run.
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    Run& run = runs.back();
    if (run.length % shape[axis] != 0) return std::nullopt;
    view.strides[axis] = run.stride;
    run = {run.length / shape[axis], run.stride * shape[axis]};
    if (run.length == 1) runs.pop_back();
  }
  return view;
}

}  // namespace tgauge::loops
