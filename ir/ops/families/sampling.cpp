#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// Ops that read an image at positions which they compute.

/// An element along one axis, and its share. Both are [images, points].
struct Tap {
  Wire index;
  Wire weight;
  /// Where it is false, the element is 0, even if an infinity is at the index.
  Wire is_inside;
};
using Taps = std::vector<Tap>;

/// For each choice of one tap an axis: the elements times their weights, as [images, channels,
/// points]. `images` says which of the batch each row of the taps reads.
Wires weighted_elements(const Wire& x, const Wire& images, const std::vector<Taps>& axes) {
  const Shape shape = x.shape();
  const Wire planes =
      x.move_axis(1, 0).reshape({shape[1], shape[0] * element_count(shape, 2, x.rank())});
  Taps corners{{images.along(0, 2), {}}};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    Taps longer;
    for (const Tap& corner : corners) {
      const Wire line = corner.index * static_cast<double>(shape[axis + 2]);
      for (const Tap& tap : axes[axis])
        longer.push_back({line + tap.index, corner.weight ? corner.weight * tap.weight : tap.weight,
                          both(corner.is_inside, tap.is_inside)});
    }
    corners = std::move(longer);
  }
  Wires terms;
  for (const auto& [index, weight, is_inside] : corners) {
    const Wire elements = planes.gather(1, index);
    const Wire read = is_inside ? where(is_inside, elements, elements.scalar(0)) : elements;
    terms.push_back((read * weight).move_axis(0, 1));
  }
  return terms;
}

Wire combined(Op op, const Wires& terms) {
  return terms.front().then(op, {terms.begin() + 1, terms.end()});
}

/// Far outside any image, and still a whole number of an i64.
Wire as_index(const Wire& whole) { return clamped(whole, -0x1p30, 0x1p30).cast(DType::I64); }

Taps linear_taps(const Wire& position) {
  const Wire below = position.then(Op::Floor);
  const Wire share = position - below;
  const Wire index = as_index(below);
  return {{index, -share + 1}, {index + 1, share}};
}

Taps cubic_taps(const Wire& position) {
  constexpr double kA = -0.75;
  const auto near = [](const Wire& d) { return (d * (kA + 2) - (kA + 3)) * d * d + 1; };
  const auto far = [](const Wire& d) {
    return ((d * kA - (5 * kA)) * d + (8 * kA)) * d - (4 * kA);
  };
  const Taps inner = linear_taps(position);
  const Wire& below = inner[0].index;
  const Wire& above = inner[1].index;
  const Wire& back = inner[0].weight;
  const Wire& ahead = inner[1].weight;
  Taps taps{{below - 1, far(ahead + 1)},
            {below, near(ahead)},
            {above, near(back)},
            {above + 1, far(back + 1)}};
  // No weight gets near this bound. It keeps `reassociation` from multiplying the axes' polynomials
  // out, which no compiler does, and which would leave nothing decided.
  for (Tap& tap : taps) tap.weight = at_most(tap.weight, 2);
  return taps;
}

Taps with_zeros_outside(Taps taps, int64_t length) {
  for (Tap& tap : taps) {
    const Wire inside = clamped(tap.index, 0, static_cast<double>(length - 1));
    tap.is_inside = equal(inside, tap.index);
    tap.index = inside;
  }
  return taps;
}

void require_image(const Call& call) {
  require_rank(call, 3);
  if (call.rank() > 5 || element_count(call.shape(), 2, call.rank()) == 0)
    unsupported("an image that is empty or has more than 3 dims is not supported");
}

// GridSample and AffineGrid

Types grid_sample_type(const Call& call) {
  require_image(call);
  require_dtype(call, 1, kFloats);
  require_exact_rank(call, 1, call.rank());
  Shape shape = call.shape(1);
  require(shape.front() == call.shape()[0] && shape.back() == call.rank() - 2,
          "the grid needs the input's batch size, and {} coordinates", call.rank() - 2);
  shape.pop_back();
  shape.insert(shape.begin() + 1, call.shape()[1]);
  return {{call.dtype(), std::move(shape)}};
}

Taps grid_taps(const Operation& op, const Wire& coordinate, int64_t length) {
  const auto last = static_cast<double>(length - 1);
  const bool aligns = op.flag("align_corners");
  const Wire position =
      aligns ? (coordinate + 1) * last * 0.5 : ((coordinate + 1) * (last + 1) - 1) * 0.5;
  const std::string& mode = op.choice("mode");
  Taps taps = mode == "cubic" ? cubic_taps(position) : linear_taps(position);
  if (mode == "nearest") taps = {{as_index(position.then(Op::Round)), position.scalar(1)}};
  const std::string& padding = op.choice("padding_mode");
  if (padding == "zeros") return with_zeros_outside(taps, length);
  for (Tap& tap : taps) {
    if (padding == "reflection" && length > 1) {
      const double period = 2 * (aligns ? last : last + 1);
      const Wire phase = tap.index.then(Op::Mod, {tap.index.scalar(period)});
      tap.index = phase.then(Op::Min, {-phase + (aligns ? period : period - 1)});
    }
    tap.index = clamped(tap.index, 0, last);
  }
  return taps;
}

Wires expand_grid_sample(const Expansion& in) {
  const int64_t dims = in.rank() - 2;
  const int64_t batch = in.shape()[0];
  const int64_t points = element_count(in.shape(1), 1, dims + 1);
  const Wire grid = at_least_f32(in[1]).reshape({batch, points, dims});
  std::vector<Taps> axes;
  for (int64_t axis = 0; axis < dims; ++axis) {
    const Wire coordinate = grid.slice(2, dims - 1 - axis, dims - axis).reshape({batch, points});
    axes.push_back(grid_taps(in.op, coordinate, in.shape()[axis + 2]));
    for (Tap& tap : axes.back()) tap.weight = tap.weight.cast(in.dtype());
  }
  return {combined(Op::Sum, weighted_elements(in[0], grid.positions(batch), axes))
              .reshape(in.result().shape)};
}

Types affine_grid_type(const Call& call) {
  Shape shape = call.op.ints("size");
  require(shape.size() == 4 || shape.size() == 5, "\"size\" must have 4 or 5 entries");
  if (std::ranges::count(shape, 0) > 0) unsupported("an empty image is not supported");
  const int64_t dims = std::ssize(shape) - 2;
  require_shape(call, 0, {shape[0], dims, dims + 1});
  shape.erase(shape.begin() + 1);
  if (call.op.flag("align_corners") && std::ranges::count(shape.begin() + 1, shape.end(), 1) > 0)
    unsupported("\"align_corners\" is not supported for a length of 1, which has no two corners");
  shape.push_back(dims);
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_affine_grid(const Expansion& in) {
  const Shape shape = in.result().shape;
  const Shape lengths(shape.begin() + 1, shape.end() - 1);
  const double inset = in.op.flag("align_corners") ? 0 : 1;
  Reals base;
  for (int64_t point = 0; point < element_count(lengths); ++point) {
    const Ints at = coordinates_of(point, lengths);
    for (size_t axis = at.size(); axis-- > 0;) {
      base.push_back((((2 * static_cast<double>(at[axis])) + inset) /
                      (static_cast<double>(lengths[axis] - 1) + inset)) -
                     1);
    }
    base.push_back(1);
  }
  // Compilers step from one end to the other, so a coordinate is only accurate against 1.
  // ONNX's function does that in f32, whatever the dtype.
  const Wire exact = in[0].numbers({element_count(lengths), shape.back() + 1}, base);
  const double steps = 4 + static_cast<double>(std::ranges::max(lengths));
  const Wire points = give_or_take(exact, exact.scalar(steps * kF32Format.unit_roundoff));
  return {points.matmul(in[0].flipped()).reshape(shape)};
}

// RoiAlign

/// Where each region starts along one axis, how long its bins are, and how many samples each has.
struct Bins {
  Bins(const Expansion& in, int64_t axis)
      : count(in.op.integer(axis == 0 ? "output_height" : "output_width")) {
    const bool is_centred = in.op.choice("coordinate_transformation_mode") == "half_pixel";
    const auto edge = [&](int64_t column) {
      return at_least_f32(in[1]).slice(1, column, column + 1) * in.op.real("spatial_scale") -
             (is_centred ? 0.5 : 0);
    };
    start = edge(1 - axis);
    const Wire extent = edge(3 - axis) - start;
    length = (is_centred ? extent : at_least(extent, 1)) / static_cast<double>(count);
    const int64_t ratio = in.op.integer("sampling_ratio");
    samples = ratio > 0 ? start.scalar(static_cast<double>(ratio)).expand(start.shape())
                        : at_least(length.then(Op::Ceil), 0);
  }

  int64_t count;
  Wire start;
  Wire length;
  Wire samples;
};

/// The most samples that a bin has along an axis.
Wire most_samples(const Expansion& in) {
  const Wire one = in[0].integers({1}).reshape({1, 1});
  return concat({one, as_index(Bins(in, 0).samples), as_index(Bins(in, 1).samples)}, 0)
      .reduce(Op::ReduceMax, {0, 1}, false);
}

Types roi_align_type(const Call& call) {
  require_exact_rank(call, 0, 4);
  require_image(call);
  require_exact_rank(call, 2, 1);
  require_dtype(call, 2, {DType::I64});
  require_like_first(call, {1});
  require_shape(call, 1, {call.shape(2)[0], 4});
  const Shape shape{call.shape(2)[0], call.shape()[1], positive(call, "output_height"),
                    positive(call, "output_width")};
  check_shape(shape);
  const int64_t most = call.op.integer(kFound);
  limit_expansion({element_count(shape), most, most});
  return {{call.dtype(), shape}};
}

Wires expand_roi_align(const Expansion& in) {
  const Shape shape = in.result().shape;
  const int64_t most = std::max<int64_t>(in.op.integer(kFound), 1);
  // The points of a region are [row, column, sample of the row, sample of the column].
  const Shape points{shape[0], shape[2], shape[3], most, most};
  const auto spread = [&](const Wire& x) {
    return x.expand(points).reshape({shape[0], element_count(points, 1, 5)});
  };
  std::vector<Taps> axes;
  Wires is_sample;
  Wires counts;
  for (const int64_t axis : {0, 1}) {
    const Bins bins(in, axis);
    const DType dtype = bins.start.dtype();
    const Wire length = bins.length.along(0, 5);
    const Wire sample = length.positions(most, 3 + axis, 5).cast(dtype);
    counts.push_back(at_least(bins.samples.along(0, 5), 1));
    is_sample.push_back(sample < bins.samples.along(0, 5));
    const Wire within = (sample + 0.5) * length / counts.back();
    const Wire corner = bins.start.along(0, 5);
    const Wire position =
        spread(corner + length.positions(bins.count, 1 + axis, 5).cast(dtype) * length + within);
    const auto last = static_cast<double>(in.shape()[axis + 2] - 1);
    const Wire is_before = position < -1;
    const Wire is_outside = is_before | (position > last + 1);
    axes.push_back(linear_taps(clamped(position, 0, last)));
    for (Tap& tap : axes.back())
      tap = {at_most(tap.index, last), tap.weight.cast(in.dtype()), ~is_outside};
  }
  const bool averages = in.op.choice("mode") == "avg";
  const Wire images = provided_zero(
      in[2],
      concat({at_most(in[2], 0), most_samples(in).reshape({1}) - static_cast<double>(most)}, 0));
  const Shape by_bin{shape[0], shape[1], shape[2], shape[3], most * most};
  const Wire samples =
      combined(averages ? Op::Sum : Op::Max, weighted_elements(in[0], images, axes))
          .reshape(by_bin);
  const Wire is_taken = (is_sample[0] & is_sample[1]).reshape({shape[0], 1, 1, 1, most * most});
  const Wire taken = where(is_taken, samples, samples.scalar(averages ? 0 : -INFINITY));
  if (averages)
    return {taken.reduce(Op::ReduceSum, {4}, false) /
            (counts[0] * counts[1]).along(0, 4).cast(in.dtype())};
  const Wire has_any = is_taken.reduce(Op::ReduceMax, {4}, false);
  const Wire largest = taken.reduce(Op::ReduceMax, {4}, false);
  return {where(has_any, largest, largest.scalar(0))};
}

// DeformConv

Window deformed_window(const Call& call) {
  Attrs attrs = call.op.attrs();
  attrs.erase("offset_group");
  return conv_window(Operation(Op::Conv, std::move(attrs)), call.shape(0), call.shape(1));
}

Types deform_conv_type(const Call& call) {
  require_same_dtype(call);
  require_image(call);
  const Window window = deformed_window(call);
  const int64_t groups = positive(call, "offset_group");
  require(window.in_channels % groups == 0, "\"offset_group\" doesn't divide the channels");
  Shape shape = window.result();
  check_shape(shape);
  shape[1] = groups * element_count(window.each(&WindowAxis::kernel));
  require_shape(call, 4, shape);
  shape[1] *= std::ssize(window.axes);
  require_shape(call, 2, shape);
  require_vector(call, 3, window.out_channels);
  limit_expansion({call.type(2).size(), window.in_channels / groups});
  return {{call.dtype(), window.result()}};
}

Wires expand_deform_conv(const Expansion& in) {
  const Window window = deformed_window(in);
  const Ints kernel = window.each(&WindowAxis::kernel);
  const Ints outputs = window.each(&WindowAxis::output);
  const int64_t taps = element_count(kernel);
  const int64_t places = element_count(outputs);
  const int64_t images = window.batch * in.op.integer("offset_group");
  const Wire offsets = at_least_f32(in[2]).reshape({images, taps, std::ssize(kernel), places});
  std::vector<Taps> axes;
  for (int64_t i = 0; const WindowAxis& axis : window.axes) {
    Reals usual;
    for (int64_t point = 0; point < taps * places; ++point) {
      usual.push_back(static_cast<double>(
          (coordinates_of(point % places, outputs)[i] * axis.stride) - axis.pad_before +
          (coordinates_of(point / places, kernel)[i] * axis.dilation)));
    }
    const Wire own = offsets.slice(2, i, i + 1).reshape({images, taps * places});
    axes.push_back(
        with_zeros_outside(linear_taps(own + own.numbers({taps * places}, usual)), axis.input));
    for (Tap& tap : axes.back()) tap.weight = tap.weight.cast(in.dtype());
    ++i;
  }
  Shape grouped = in.shape();
  grouped[0] = images;
  grouped[1] /= in.op.integer("offset_group");
  Wire columns =
      combined(Op::Sum, weighted_elements(in[0].reshape(grouped), offsets.positions(images), axes));
  if (in[4]) columns = columns * in[4].reshape({images, 1, taps * places});
  const int64_t depth = window.in_channels / window.groups * taps;
  const Wire filters = in[1].reshape({window.groups, window.out_channels / window.groups, depth});
  const Wire y = filters.matmul(columns.reshape({window.batch, window.groups, depth, places}))
                     .reshape(window.result());
  return {in[3] ? y + in[3].along(1, in.rank()) : y};
}

}  // namespace

Rows sampling() {
  std::vector<AttrSpec> deformed_attrs = conv_attrs();
  deformed_attrs.front() = int_attr("offset_group", 1);
  return {
      {.id = Op::GridSample,
       .operands = {2, 2},
       .dtypes = floats(16, 22),
       .attrs = {choice_attr("mode", {"linear", "nearest", "cubic"}),
                 choice_attr("padding_mode", {"zeros", "border", "reflection"}),
                 flag_attr("align_corners")},
       .infer = grid_sample_type,
       .expand = expand_grid_sample,
       .first_opset = [](const Call& call) { return call.rank() == 4 ? 16 : 20; },
       .lacked_dtypes = kIntegers | kBool},
      {.id = Op::AffineGrid,
       .dtypes = floats(20),
       .attrs = {ints_attr("size").needed().as_operand(1), flag_attr("align_corners")},
       .infer = affine_grid_type,
       .expand = expand_affine_grid},
      {.id = Op::RoiAlign,
       .operands = {3, 3},
       .dtypes = floats(16, 22),
       .attrs = {choice_attr("mode", {"avg", "max"}),
                 choice_attr("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}),
                 int_attr("output_height", 1), int_attr("output_width", 1),
                 int_attr("sampling_ratio", 0), real_attr("spatial_scale", 1), int_attr(kFound, 0)},
       .infer = roi_align_type,
       .expand = expand_roi_align,
       .auxiliary_operands = {2},
       .count = most_samples},
      {.id = Op::DeformConv,
       .operands = {3, 5},
       .dtypes = floats(19, 22),
       .attrs = deformed_attrs,
       .infer = deform_conv_type,
       .expand = expand_deform_conv,
       .work = conv_work<1>,
       .auxiliary_operands = {3}},
  };
}

}  // namespace tgauge::ops
