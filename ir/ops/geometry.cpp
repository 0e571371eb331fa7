#include "ir/ops/geometry.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge {
namespace {

/// The attribute "axes", or else the first `count` axes.
Ints listed_axes(const Call& call, int64_t count) {
  return resolve_axes(call.op.has("axes") ? call.op.ints("axes") : count_up(0, count), call.rank());
}

SliceAxis clamped_slice(int64_t dim, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a step can't be 0");
  if (dim == 0) return {0, 1, 0};
  step = std::clamp(step, -dim, dim);
  const int64_t last = step > 0 ? dim : dim - 1;
  start = std::clamp<int64_t>(start < 0 ? start + dim : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + dim : end, step > 0 ? 0 : -1, last);
  const int64_t distance = step > 0 ? end - start : start - end;
  return {start, step, distance <= 0 ? 0 : ((distance - 1) / std::abs(step)) + 1};
}

/// A list attribute of `count` entries, each at least `least`, which is also the default.
Ints window_attr(const Operation& op, std::string_view name, size_t count, int64_t least) {
  const Ints& values = op.ints(name);
  if (values.empty()) return Ints(count, least);
  require(values.size() == count, "\"{}\" has {} entries, but needs {}", name, values.size(),
          count);
  for (const int64_t value : values) {
    require(value >= least && value <= limits::kTensorElements, "\"{}\" holds {}, outside {} to {}",
            name, value, least, limits::kTensorElements);
  }
  return values;
}

void check_spatial_rank(const Shape& input) {
  require(input.size() >= 3,
          "the input needs a batch, a channel and a spatial dim, but has rank {}", input.size());
}

std::vector<WindowAxis> window_axes(const Operation& op, const Shape& input, const Ints& kernel) {
  const size_t count = kernel.size();
  const Ints strides = window_attr(op, "strides", count, 1);
  const Ints dilations = window_attr(op, "dilations", count, 1);
  const Ints pads = window_attr(op, "pads", 2 * count, 0);
  require(op.choice("auto_pad") == "NOTSET" || std::ranges::max(pads) == 0,
          R"(give "pads" or "auto_pad", not both)");
  std::vector<WindowAxis> axes;
  for (size_t i = 0; i < count; ++i) {
    require(kernel[i] > 0, "the kernel is empty");
    axes.push_back({input[i + 2], kernel[i], strides[i], dilations[i], pads[i], pads[i + count]});
  }
  return axes;
}

void split_padding(WindowAxis& axis, int64_t total, std::string_view auto_pad) {
  total = std::max<int64_t>(total, 0);
  axis.pad_before = auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
  axis.pad_after = total - axis.pad_before;
}

void slide(WindowAxis& axis, std::string_view auto_pad, bool ceil_mode) {
  if (auto_pad.starts_with("SAME")) {
    axis.output = (axis.input + axis.stride - 1) / axis.stride;
    split_padding(axis, ((axis.output - 1) * axis.stride) + axis.span() - axis.input, auto_pad);
    return;
  }
  const int64_t padded = axis.input + axis.pad_before + axis.pad_after;
  const bool round_up = ceil_mode && auto_pad == "NOTSET";
  const int64_t travel = padded - axis.span() + (round_up ? axis.stride - 1 : 0);
  if (travel < 0 && travel >= -axis.stride) {
    unsupported(
        "an empty result is not supported: the window spans {}, more than the padded input's {}",
        axis.span(), padded);
  }
  require(travel >= 0, "the window spans {}, more than the padded input's {}", axis.span(), padded);
  axis.output = (travel / axis.stride) + 1;
  if (round_up && (axis.output - 1) * axis.stride >= axis.input + axis.pad_before) --axis.output;
}

Ints kernel_of(const Operation& op, const Shape& input, const Shape& weights) {
  check_spatial_rank(input);
  require(weights.size() == input.size(), "the weights have rank {}, but the input has rank {}",
          weights.size(), input.size());
  Ints kernel(weights.begin() + 2, weights.end());
  if (op.has("kernel_shape") && op.ints("kernel_shape") != kernel) {
    reject("\"kernel_shape\" differs from the weights' {}", list_text(kernel));
  }
  return kernel;
}

int64_t checked_groups(const Operation& op, int64_t channels) {
  const int64_t groups = op.integer("group");
  require(groups >= 1 && groups <= limits::kTensorElements && channels % groups == 0,
          "\"group\" is {}, which doesn't divide {} channels", groups, channels);
  return groups;
}

}  // namespace

Ints permutation(const Call& transpose) {
  if (!transpose.op.has("perm")) {
    Ints reversed = count_up(0, transpose.rank());
    std::ranges::reverse(reversed);
    return reversed;
  }
  const Ints& perm = transpose.op.ints("perm");
  if (std::ssize(perm) != transpose.rank() ||
      !std::ranges::is_permutation(perm, count_up(0, transpose.rank()))) {
    reject("\"perm\" must list each axis below {} once", transpose.rank());
  }
  return perm;
}

Ints reduced_axes(const Call& reduction) {
  if (reduction.op.find("axis") != nullptr) return {reduction.axis()};
  Ints axes = resolve_axes(reduction.op.ints("axes"), reduction.rank());
  if (axes.empty() && !reduction.op.flag("noop_with_empty_axes")) {
    return count_up(0, reduction.rank());
  }
  std::ranges::sort(axes);
  return axes;
}

std::vector<SliceAxis> slice_axes(const Call& slice) {
  const Ints& starts = slice.op.ints("starts");
  const Ints& ends = slice.op.ints("ends");
  const Ints axes = listed_axes(slice, std::ssize(starts));
  const Ints steps = slice.op.has("steps") ? slice.op.ints("steps") : Ints(starts.size(), 1);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      R"("starts", "ends", "axes" and "steps" must have the same length)");
  std::vector<SliceAxis> result;
  for (const int64_t dim : slice.shape()) result.push_back({0, 1, dim});
  for (size_t i = 0; i < axes.size(); ++i) {
    result[axes[i]] = clamped_slice(slice.shape()[axes[i]], starts[i], ends[i], steps[i]);
  }
  return result;
}

std::vector<PadAxis> pad_axes(const Call& pad) {
  const Ints& pads = pad.op.ints("pads");
  const Ints axes = listed_axes(pad, pad.rank());
  require(pads.size() == 2 * axes.size(),
          "\"pads\" has {} entries, but needs {}: all the starts, then all the ends", pads.size(),
          2 * axes.size());
  for (const int64_t amount : pads) {
    require(amount >= -limits::kTensorElements && amount <= limits::kTensorElements,
            "a pad of {} is past the limit of {}", amount, limits::kTensorElements);
  }
  std::vector<PadAxis> result(pad.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t before = pads[i];
    const int64_t after = pads[i + axes.size()];
    const int64_t kept =
        pad.shape()[axes[i]] + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
    const int64_t length = pad.shape()[axes[i]] + before + after;
    require(length >= 0, "the pads crop more than axis {} has", axes[i]);
    require(kept > 0 || pad.op.choice("mode") == "constant" || (before <= 0 && after <= 0),
            "axis {} has no element to repeat", axes[i]);
    // A crop that reaches past the data eats into the other side's padding.
    result[axes[i]] = kept >= 0 ? PadAxis{before, after} : PadAxis{-pad.shape()[axes[i]], length};
  }
  return result;
}

MatMulDims matmul_dims(const Shape& left, const Shape& right) {
  require(!left.empty() && !right.empty(), "its operands need at least rank 1");
  const auto batch_of = [](const Shape& shape) {
    return shape.size() <= 2 ? Shape() : Shape(shape.begin(), shape.end() - 2);
  };
  MatMulDims dims{.left_batch = batch_of(left), .right_batch = batch_of(right)};
  dims.batch = broadcast(dims.left_batch, dims.right_batch);
  dims.rows = left.size() == 1 ? 1 : left[left.size() - 2];
  dims.depth = left.back();
  dims.columns = right.size() == 1 ? 1 : right.back();
  if (dims.depth != right[right.size() == 1 ? 0 : right.size() - 2]) {
    reject("the inner dims of {} and {} differ", list_text(left), list_text(right));
  }
  dims.result = dims.batch;
  if (left.size() > 1) dims.result.push_back(dims.rows);
  if (right.size() > 1) dims.result.push_back(dims.columns);
  return dims;
}

Ints Window::each(int64_t WindowAxis::* field) const {
  Ints values;
  for (const WindowAxis& axis : axes) values.push_back(axis.*field);
  return values;
}

Shape Window::result() const {
  Shape shape = each(&WindowAxis::output);
  shape.insert(shape.begin(), {batch, out_channels});
  return shape;
}

Window conv_window(const Operation& conv, const Shape& input, const Shape& weights) {
  const Ints kernel = kernel_of(conv, input, weights);
  const int64_t groups = checked_groups(conv, weights[0]);
  require(weights[1] * groups == input[1],
          "the input has {} channels, but the weights take {} in each of {}", input[1], weights[1],
          counted(groups, "group"));
  Window window{input[0], input[1], weights[0], groups, window_axes(conv, input, kernel)};
  for (WindowAxis& axis : window.axes) slide(axis, conv.choice("auto_pad"), false);
  return window;
}

Window conv_transpose_window(const Operation& conv, const Shape& input, const Shape& weights) {
  const Ints kernel = kernel_of(conv, input, weights);
  const int64_t groups = checked_groups(conv, input[1]);
  require(weights[0] == input[1], "the input has {} channels, but the weights take {}", input[1],
          weights[0]);
  const Ints extra = window_attr(conv, "output_padding", kernel.size(), 0);
  const Ints wanted = window_attr(conv, "output_shape", kernel.size(), 0);
  const std::string& auto_pad = conv.choice("auto_pad");

  Window window{input[0], input[1], weights[1] * groups, groups, window_axes(conv, input, kernel)};
  for (size_t i = 0; i < kernel.size(); ++i) {
    WindowAxis& axis = window.axes[i];
    const int64_t full = (axis.stride * (axis.input - 1)) + extra[i] + axis.span();
    axis.output = full - axis.pad_before - axis.pad_after;
    if (const bool fixed = !conv.ints("output_shape").empty();
        fixed || auto_pad.starts_with("SAME")) {
      axis.output = fixed ? wanted[i] : axis.input * axis.stride;
      split_padding(axis, full - axis.output, auto_pad);
    }
    require(axis.output >= 0, "nothing is left of spatial axis {}", i);
    if (axis.input == 0 || axis.output == 0) unsupported("an empty spatial axis is not supported");
  }
  return window;
}

Window pool_window(const Operation& pool, const Shape& input) {
  check_spatial_rank(input);
  require(!pool.ints("kernel_shape").empty(), "\"kernel_shape\" is empty");
  const Ints kernel = window_attr(pool, "kernel_shape", input.size() - 2, 1);
  check_shape(kernel);
  Window window{input[0], input[1], input[1], input[1], window_axes(pool, input, kernel)};
  for (WindowAxis& axis : window.axes) slide(axis, pool.choice("auto_pad"), pool.flag("ceil_mode"));
  return window;
}

}  // namespace tgauge
