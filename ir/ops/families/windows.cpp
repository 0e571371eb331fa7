#include <algorithm>

#include "ir/ops/disputes.h"
#include "ir/ops/families/rows.h"
#include "ir/ops/geometry.h"

namespace tgauge::ops {
namespace {

template <Window (*resolve)(const Operation&, const Shape&, const Shape&)>
Types conv_type(const Call& call) {
  require_same_dtype(call);
  const Window window = resolve(call.op, call.shape(0), call.shape(1));
  require_vector(call, 2, window.out_channels);
  return {{call.dtype(), window.result()}};
}

/// How many taps of the window at `position` fall in [begin, end) of the unpadded input.
int64_t taps_within(const WindowAxis& axis, int64_t position, int64_t begin, int64_t end) {
  const int64_t start = (position * axis.stride) - axis.pad_before;
  const auto taps_before = [&](int64_t edge) {
    return std::clamp<int64_t>((edge - start + axis.dilation - 1) / axis.dilation, 0, axis.kernel);
  };
  return taps_before(end) - taps_before(begin);
}

bool counts_padding(const Operation& op) {
  return op.has("count_include_pad") && op.flag("count_include_pad");
}

Types pool_type(const Call& call) {
  const Window window = pool_window(call.op, call.shape());
  Shape shape = window.result();
  check_shape(shape);
  for (const WindowAxis& axis : window.axes) {
    // Only windows that start in the padding, and the last one, can miss the input.
    for (int64_t position = 0; position < axis.output && !counts_padding(call.op); ++position) {
      if (position * axis.stride >= axis.pad_before) position = axis.output - 1;
      if (taps_within(axis, position, 0, axis.input) <= 0)
        unsupported(
            "a window of nothing but padding is not supported, since ONNX gives it no value");
    }
  }
  return {{call.dtype(), std::move(shape)}};
}

/// What each window's sum is divided by. The overhang that `ceil_mode` adds never counts.
Reals divisors(const Window& window, bool with_padding) {
  Reals counts{1};
  for (const WindowAxis& axis : window.axes) {
    const int64_t begin = with_padding ? -axis.pad_before : 0;
    const int64_t end = axis.input + (with_padding ? axis.pad_after : 0);
    Reals longer;
    for (const double count : counts) {
      for (int64_t position = 0; position < axis.output; ++position) {
        longer.push_back(count * static_cast<double>(taps_within(axis, position, begin, end)));
      }
    }
    counts = std::move(longer);
  }
  return counts;
}

Wires expand_average_pool(const Expansion& in) {
  const Window window = pool_window(in.op, in.shape());
  const Wire sums = window_sums(in[0], window);
  const Wire counts =
      sums.numbers(window.each(&WindowAxis::output), divisors(window, counts_padding(in.op)));
  return {(sums / counts).reshape(window.result())};
}

Types global_pool_type(const Call& call) {
  require_rank(call, 3);
  if (element_count(call.shape(), 2, call.rank()) == 0)
    unsupported("an empty image is not supported, since ONNX gives it no value");
  Shape shape = call.shape();
  std::fill(shape.begin() + 2, shape.end(), 1);
  return {{call.dtype(), std::move(shape)}};
}

Types indexed_pool_types(const Call& call) {
  const TensorType values = pool_type(call).front();
  limit_expansion({values.size(), element_count(call.op.ints("kernel_shape"))});
  return {values, {DType::I64, values.shape}};
}

/// A tap that falls outside repeats the nearest one inside, so the first of equal values still
/// wins.
Wires expand_indexed_pool(const Expansion& in) {
  const Window window = pool_window(in.op, in.shape());
  const Ints lengths = window.each(&WindowAxis::input);
  const auto rank = std::ssize(lengths);
  const Ints outputs = window.each(&WindowAxis::output);
  const Ints kernel = window.each(&WindowAxis::kernel);
  Ints offsets;
  Ints indices;
  for (int64_t place = 0; place < element_count(outputs); ++place) {
    for (int64_t tap = 0; tap < element_count(kernel); ++tap) {
      offsets.push_back(0);
      indices.push_back(0);
      for (int64_t i = 0; i < rank; ++i) {
        const WindowAxis& axis = window.axes[i];
        int64_t at = (coordinates_of(place, outputs)[i] * axis.stride) - axis.pad_before +
                     (coordinates_of(tap, kernel)[i] * axis.dilation);
        while (at < 0) at += axis.dilation;
        while (at >= axis.input) at -= axis.dilation;
        offsets.back() += at * element_count(lengths, i + 1, rank);
        indices.back() += at * (in.op.flag("storage_order") ? element_count(lengths, 0, i)
                                                            : element_count(lengths, i + 1, rank));
      }
    }
  }
  const int64_t planes = window.batch * window.in_channels;
  const Shape taps{planes, element_count(outputs), element_count(kernel)};
  const Wire x = in[0].reshape({planes, element_count(lengths)});
  const Wire winners =
      x.gather(1, x.integers(offsets)).reshape(taps).then(Op::ArgMax, {}, {{"axis", 2}});
  const Wire within = x.integers(indices)
                          .reshape({1, taps[1], taps[2]})
                          .expand(taps)
                          .then(Op::GatherElements, {winners}, {{"axis", 2}});
  const Wire starts = x.positions(planes, 0, 3) * static_cast<double>(element_count(lengths));
  return {in[0].then(Op::MaxPool, {}, in.op.attrs()), (within + starts).reshape(window.result())};
}

}  // namespace

double pool_work(const Call& call, const Types& results) {
  return static_cast<double>(results[0].size() * element_count(call.op.ints("kernel_shape")));
}

int pool_opset(const Call& call) { return drops_last_window(call) ? kLastWindowDroppedSince : 1; }

std::vector<AttrSpec> pool_attrs(int dilations_since, int ceil_mode_since, AttrSpec own) {
  return {conv_attrs().front(),
          ints_attr("kernel_shape").needed(),
          ints_attr("pads"),
          ints_attr("strides"),
          ints_attr("dilations").from_opset(dilations_since),
          flag_attr("ceil_mode").from_opset(ceil_mode_since),
          std::move(own)};
}

Wire window_sums(const Wire& image, const Window& window) {
  Ints pads = window.each(&WindowAxis::pad_before);
  for (const WindowAxis& axis : window.axes) {
    const int64_t reach = ((axis.output - 1) * axis.stride) + axis.span() - axis.pad_before;
    pads.push_back(std::max<int64_t>(reach - axis.input, 0));
  }
  Shape planes = image.shape();
  planes[0] *= std::exchange(planes[1], 1);
  Shape kernel = window.each(&WindowAxis::kernel);
  kernel.insert(kernel.begin(), {1, 1});

  const Wire x = image.reshape(planes);
  return x.then(Op::Conv, {x.constant(Tensor::filled({x.dtype(), kernel}, 1))},
                {{"pads", pads},
                 {"strides", window.each(&WindowAxis::stride)},
                 {"dilations", window.each(&WindowAxis::dilation)}});
}

Rows windows() {
  using In = const Expansion&;
  std::vector<AttrSpec> transposed_attrs = conv_attrs();
  transposed_attrs.push_back(ints_attr("output_padding"));
  transposed_attrs.push_back(ints_attr("output_shape"));
  return {
      {.id = Op::Conv,
       .operands = {2, 3},
       .dtypes = floats(1, 22),
       .attrs = conv_attrs(),
       .infer = conv_type<conv_window>,
       .work = conv_work<1>,
       .auxiliary_operands = {2}},
      // ONNX's Conv takes no integers, which the quantised convolutions need.
      {.id = Op::WrappingConv,
       .operands = {2, 3},
       .dtypes = {{1, {DType::I32}}},
       .attrs = conv_attrs(),
       .infer = conv_type<conv_window>,
       .origin = OpOrigin::Internal,
       .primitive = Op::Conv},
      {.id = Op::ConvTranspose,
       .operands = {2, 3},
       .dtypes = floats(1, 22),
       .attrs = transposed_attrs,
       .infer = conv_type<conv_transpose_window>,
       .work = conv_work<1>,
       .auxiliary_operands = {2}},
      {.id = Op::WrappingConvTranspose,
       .operands = {2, 3},
       .dtypes = {{1, {DType::I32}}},
       .attrs = transposed_attrs,
       .infer = conv_type<conv_transpose_window>,
       .origin = OpOrigin::Internal,
       .primitive = Op::ConvTranspose},
      {.id = Op::MaxPool,
       .dtypes = {{1, kIeeeFloats}, {12, kBytes}, {22, kBf16}},
       .attrs = pool_attrs(10, 10, flag_attr("storage_order").from_opset(8)),
       .infer = pool_type,
       .first_opset = pool_opset,
       .work = pool_work},
      {.id = Op::IndexedMaxPool,
       .dtypes = {{8, kIeeeFloats}, {12, kBytes}, {22, kBf16}},
       .attrs = pool_attrs(10, 10, flag_attr("storage_order")),
       .infer = indexed_pool_types,
       .expand = expand_indexed_pool,
       .first_opset = pool_opset,
       .work = pool_work,
       .origin = OpOrigin::Import,
       .name = "MaxPool-indices",
       .onnx_name = "MaxPool"},
      {.id = Op::AveragePool,
       .dtypes = floats(1, 22),
       .attrs = pool_attrs(19, 10, flag_attr("count_include_pad").from_opset(7)),
       .infer = pool_type,
       .expand = expand_average_pool,
       .first_opset = pool_opset,
       .work = pool_work},
      {.id = Op::GlobalMaxPool,
       .dtypes = floats(1, 22),
       .infer = global_pool_type,
       .expand = [](In in) -> Wires {
         return {in[0].reduce(Op::ReduceMax, count_up(2, in.rank()))};
       }},
      {.id = Op::GlobalAveragePool,
       .dtypes = floats(1, 22),
       .infer = global_pool_type,
       .expand = [](In in) -> Wires { return {mean_over(in[0], count_up(2, in.rank()))}; }},
  };
}

}  // namespace tgauge::ops
