#include <algorithm>

#include "ir/base/error.h"
#include "targets/mlir/emit/nodes.h"
#include "targets/mlir/emit/scalars.h"
#include "targets/mlir/emit/tosa.h"

namespace tgauge::mlir {
namespace {

template <class List>
List joined(List front, const List& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// Makes the padding end where the last window does, as TOSA requires. It may then be negative.
Window fitted(Window window) {
  for (WindowAxis& axis : window.axes)
    axis.pad_after = ((axis.output - 1) * axis.stride) + axis.span() - axis.pad_before - axis.input;
  return window;
}

Ssa padded(Writer& out, const Ssa& x, const Window& window, const Tensor& value) {
  std::vector<PadAxis> amounts(2);
  for (const WindowAxis& axis : window.axes) amounts.push_back({axis.pad_before, axis.pad_after});
  return pad(out, x, amounts, out.constant(value.reshaped({1})));
}

/// Where a window reads, given the first of the loops over its places and of those over its taps.
Indices sliding(const Window& window, int64_t place, int64_t tap) {
  Indices position;
  for (const WindowAxis& axis : window.axes)
    position.push_back(
        fmt::format("d{} * {} + d{} * {}", place++, axis.stride, tap++, axis.dilation));
  return position;
}

// TOSA's windows have two or three spatial axes, and their channels come last.

bool suits_tosa(const Window& window, size_t most_axes) {
  return window.axes.size() <= most_axes && window.in_channels > 0 &&
         std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
           return axis.input + std::min<int64_t>(axis.pad_after, 0) > 0;
         });
}

bool suits_tosa_pool(const Window& window) {
  return suits_tosa(window, 2) && std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
           return axis.dilation == 1 && std::max(axis.pad_before, axis.pad_after) < axis.kernel;
         });
}

Ssa channels_last(Writer& out, Ssa x) {
  if (x.rank() == 3) x = reshape(out, x, joined(x.shape(), {1}));
  return transpose(out, x, joined(joined({0}, count_up(2, x.rank())), {1}));
}

/// Applies `tosa.NAME` to the site's first operand and `others`.
Ssa tosa_window(const Site& site, std::string_view name, Window window, const Ssas& others,
                const std::string& attributes) {
  Writer& out = site.out;
  Ssa x = site.operands.front();
  Shape read{window.batch, window.in_channels};
  for (const WindowAxis& axis : window.axes)
    read.push_back(axis.input + std::min<int64_t>(axis.pad_after, 0));
  x = channels_last(out, slice(out, x, Ints(x.rank(), 0), read));

  if (window.axes.size() == 1) window.axes.push_back({1, 1, 1, 1, 0, 0, 1});
  Ints pads;
  for (const WindowAxis& axis : window.axes)
    pads.insert(pads.end(), {axis.pad_before, std::max<int64_t>(axis.pad_after, 0)});
  const bool pools = name.ends_with("pool2d");
  const Shape shape =
      joined(joined({window.batch}, window.each(&WindowAxis::output)), {window.out_channels});
  const Ssa y =
      tosa(out, name, joined({x}, others), {x.dtype(), shape},
           fmt::format("pad = {}, stride = {}, {} = {}{}", array(pads),
                       array(window.each(&WindowAxis::stride)), pools ? "kernel" : "dilation",
                       array(window.each(pools ? &WindowAxis::kernel : &WindowAxis::dilation)),
                       attributes));
  const Ints channels_first = joined({0, y.rank() - 1}, count_up(1, y.rank() - 1));
  return reshape(out, transpose(out, y, channels_first), site.result.shape);
}

/// For the ops that sum, whose accumulator can't be wider than f32.
constexpr DTypeSet kSummedByTosa = kHalves | DTypeSet{DType::F32};

Ssa bias_of(const Site& site) {
  if (site.call.has(2)) return site.operands[2];
  return site.out.constant(Tensor::filled({site.result.dtype, {site.result.shape[1]}}, 0));
}

std::optional<Ssa> tosa_conv(const Site& site, const Window& window) {
  Writer& out = site.out;
  const bool depthwise = window.groups > 1 && window.groups == window.in_channels;
  if (!kSummedByTosa.contains(site.result.dtype) || (window.groups > 1 && !depthwise) ||
      !suits_tosa(window, depthwise ? 2 : 3)) {
    return std::nullopt;
  }
  Ssa weights = site.operands[1];
  if (depthwise) {
    Shape shape = joined({window.groups, window.out_channels / window.groups},
                         window.each(&WindowAxis::kernel));
    shape.resize(4, 1);
    weights = transpose(out, reshape(out, weights, shape), {2, 3, 0, 1});
  } else {
    weights = channels_last(out, weights);
  }
  const Ssa zero = zero_point(out, weights.dtype());
  const std::string_view dense_name = window.axes.size() == 3 ? "conv3d" : "conv2d";
  return tosa_window(site, depthwise ? "depthwise_conv2d" : dense_name, window,
                     {weights, bias_of(site), zero, zero}, ", acc_type = f32");
}

/// The bias, at each place of a result of `shape`.
Ssa spread_bias(const Site& site, const Shape& shape) {
  Shape along(shape.size(), 1);
  along[1] = shape[1];
  return expand(site.out, reshape(site.out, bias_of(site), along), shape);
}

/// Splits the channels, which are at `axis`, into their groups.
Ssa grouped(Writer& out, const Ssa& x, int64_t axis, int64_t groups) {
  Shape shape = x.shape();
  shape[axis] /= groups;
  shape.insert(shape.begin() + axis, groups);
  return reshape(out, x, shape);
}

Scalar multiply_add(Writer& out, const Scalars& x) {
  return apply(out, Op::Add, {x[2], apply(out, Op::Mul, {x[0], x[1]})});
}

Ssa emit_conv(const Site& site) {
  Writer& out = site.out;
  const Window window = fitted(conv_window(site.op(), site.call.shape(0), site.call.shape(1)));
  if (std::optional<Ssa> result = tosa_conv(site, window)) return *result;
  Ssa biases = spread_bias(site, site.result.shape);
  if (window.in_channels == 0) return biases;

  // The loops: the image, the group, the channel out, the places, the channel in, the taps.
  const int64_t channel = 3 + std::ssize(window.axes);
  const int64_t loops = channel + 1 + std::ssize(window.axes);
  const Ssa x = padded(out, site.operands[0], window, Tensor::scalar(site.result.dtype, 0));
  const Ssas sums =
      out.generic(loops,
                  {{grouped(out, x, 1, window.groups),
                    joined(dims({0, 1, channel}), sliding(window, 3, channel + 1))},
                   {grouped(out, site.operands[1], 0, window.groups),
                    dims(joined({1, 2}, count_up(channel, loops)))}},
                  {{grouped(out, biases, 1, window.groups), dims(count_up(0, channel))}},
                  [&](const Scalars& elements) { return Scalars{multiply_add(out, elements)}; });
  return reshape(out, sums.front(), site.result.shape);
}

/// Adds each product to its place in a result that isn't cropped yet.
Ssa emit_conv_transpose(const Site& site) {
  Writer& out = site.out;
  const Window window = conv_transpose_window(site.op(), site.call.shape(0), site.call.shape(1));
  if (window.in_channels == 0) return spread_bias(site, site.result.shape);
  Shape whole{window.batch, window.out_channels};
  for (const WindowAxis& axis : window.axes)
    whole.push_back(
        std::max(((axis.input - 1) * axis.stride) + axis.span(), axis.pad_before + axis.output));

  const Ssa x = grouped(out, site.operands[0], 1, window.groups);
  const Ssa weights = grouped(out, site.operands[1], 0, window.groups);
  const Ssa biases = grouped(out, spread_bias(site, whole), 1, window.groups);
  // The loops: the image, the group, the channel in, the places, the channel out, the taps.
  const Shape loops = joined(x.shape(), Shape(weights.shape().begin() + 2, weights.shape().end()));
  const Ssa sums = out.fold(loops, biases, [&](const Indices& point, const Ssa& so_far) {
    const Indices from(point.begin(), point.begin() + x.rank());
    const Indices tap(point.begin() + x.rank(), point.end());
    Indices to{point[0], point[1], tap[0]};
    for (size_t i = 0; i < window.axes.size(); ++i) {
      to.push_back(out.define(
          fmt::format("affine.apply affine_map<(d0, d1) -> (d0 * {} + d1 * {})>({}, {})",
                      window.axes[i].stride, window.axes[i].dilation, from[3 + i], tap[1 + i])));
    }
    const Scalars terms{out.extract(x, from),
                        out.extract(weights, joined({point[1], point[2]}, tap)),
                        out.extract(so_far, to)};
    return out.insert(multiply_add(out, terms), so_far, to);
  });
  return slice(out, reshape(out, sums, whole), joined({0, 0}, window.each(&WindowAxis::pad_before)),
               site.result.shape);
}

Ssa emit_max_pool(const Site& site) {
  Writer& out = site.out;
  const DType dtype = site.result.dtype;
  const Window window = fitted(pool_window(site.op(), site.call.shape()));
  if (suits_tosa_pool(window) && !kUnsigned.contains(dtype) && dtype != DType::F64)
    return tosa_window(site, "max_pool2d", window, {}, "");

  const int64_t rank = site.result.rank();
  const int64_t loops = rank + std::ssize(window.axes);
  const Tensor least = identity_of(Op::Max, dtype);
  // As in linalg's own pools, an operand that is never read gives the loops over the taps a size.
  return out
      .generic(
          loops,
          {{padded(out, site.operands[0], window, least),
            joined(dims({0, 1}), sliding(window, 2, rank))},
           {out.empty({dtype, window.each(&WindowAxis::kernel)}), dims(count_up(rank, loops))}},
          {{out.filled(site.result.shape, out.scalar(least)), dims(count_up(0, rank))}},
          [&](const Scalars& x) { return Scalars{apply(out, Op::Max, {x[2], x[0]})}; })
      .front();
}

/// TOSA's average never counts the padding.
std::optional<Ssa> tosa_average_pool(const Site& site) {
  const Window window = fitted(pool_window(site.op(), site.call.shape()));
  const bool counts_padding = site.op().flag("count_include_pad") &&
                              std::ranges::any_of(window.axes, [](const WindowAxis& axis) {
                                return axis.pad_before > 0 || axis.pad_after > 0;
                              });
  if (counts_padding || !suits_tosa_pool(window) || !kSummedByTosa.contains(site.result.dtype))
    return std::nullopt;
  const Ssa zero = zero_point(site.out, site.result.dtype);
  return tosa_window(site, "avg_pool2d", window, {zero, zero}, ", acc_type = f32");
}

}  // namespace

Emitters::Part window_emitters() {
  return {"targets/mlir/emit/windows.cpp",
          {{{Op::Conv}, always<emit_conv>},
           {{Op::ConvTranspose}, always<emit_conv_transpose>},
           {{Op::MaxPool}, always<emit_max_pool>},
           {{Op::AveragePool}, tosa_average_pool}}};
}

}  // namespace tgauge::mlir
