#include <algorithm>
#include <cmath>

#include "ir/base/limits.h"
#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

struct ResizedAxis {
  int64_t axis;
  double input;
  double output;
  double scale;
  /// The part of the input that is sampled, as shares of its length.
  double start = 0;
  double end = 1;
};

bool crops(const Operation& op) {
  return op.choice("coordinate_transformation_mode") == "tf_crop_and_resize";
}

void keep_aspect_ratio(std::vector<ResizedAxis>& axes, std::string_view policy) {
  if (policy == "stretch" || axes.empty()) return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
  const double scale = policy == "not_larger" ? least.scale : most.scale;
  for (ResizedAxis& axis : axes) {
    axis.scale = scale;
    axis.output = std::floor((scale * axis.input) + 0.5);
  }
}

std::vector<ResizedAxis> resized_axes(const Call& call) {
  const Reals& scales = call.op.reals("scales");
  const Ints& sizes = call.op.ints("sizes");
  const Ints listed = call.op.has("axes") ? resolve_axes(call.op.ints("axes"), call.rank())
                                          : count_up(0, call.rank());
  require(scales.empty() != sizes.empty() && scales.size() + sizes.size() == listed.size(),
          R"(give either "scales" or "sizes", with {} entries)", listed.size());
  std::vector<ResizedAxis> axes;
  for (size_t i = 0; i < listed.size(); ++i) {
    const auto input = static_cast<double>(call.shape()[listed[i]]);
    const double output =
        sizes.empty() ? std::floor(input * scales[i]) : static_cast<double>(sizes[i]);
    const double stretch = input == output ? 1 : output / input;
    const double scale = sizes.empty() ? scales[i] : stretch;
    if (scale == 0 && !sizes.empty()) unsupported("a size of 0 is not supported");
    require(scale > 0 && std::isfinite(scale), "axis {} can't be scaled by {}", listed[i], scale);
    axes.push_back({listed[i], input, output, scale});
  }
  if (crops(call.op)) {
    const Reals& region = call.op.reals("roi");
    require(region.size() == 2 * axes.size(), "\"roi\" must have {} entries", 2 * axes.size());
    for (size_t i = 0; i < axes.size(); ++i)
      std::tie(axes[i].start, axes[i].end) = std::pair(region[i], region[axes.size() + i]);
    if (sizes.empty())
      unsupported("a crop by \"scales\" is not supported, since ONNX gives it two lengths");
  }
  if (!sizes.empty()) keep_aspect_ratio(axes, call.op.choice("keep_aspect_ratio_policy"));
  return axes;
}

Types resize_type(const Call& call) {
  if (const std::string& mode = call.op.choice("mode");
      mode != "nearest" && !is_float(call.dtype()))
    unsupported("{} Resize of integers is not supported", mode);
  Shape shape = call.shape();
  for (const ResizedAxis& axis : resized_axes(call)) {
    require(axis.output <= limits::kTensorElements, "axis {} grows past the limit of {}", axis.axis,
            limits::kTensorElements);
    shape[axis.axis] = static_cast<int64_t>(axis.output);
  }
  return {{call.dtype(), std::move(shape)}};
}

/// Where the output position `x` lies in the input. `Number` is a double or a wire.
template <class Number>
Number source_of(const Number& x, const ResizedAxis& axis, std::string_view mode) {
  if (mode == "asymmetric") return x / axis.scale;
  if (mode == "tf_crop_and_resize") {
    const double length = (axis.end - axis.start) * (axis.input - 1);
    const Number offset = axis.output == 1 ? x + (length / 2) : x * length / (axis.output - 1);
    return offset + (axis.start * (axis.input - 1));
  }
  if (axis.output == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel")) return x;
  if (mode == "align_corners") return x * (axis.input - 1) / (axis.output - 1);
  const Number centred = ((x + 0.5) / axis.scale) - 0.5;
  if (mode != "half_pixel_symmetric") return centred;
  return centred + (axis.input / 2 * (1 - (axis.output / (axis.scale * axis.input))));
}

/// Positions are computed in the graph, in f32 as compilers do, so that the reference knows when
/// rounding could tip one over to the next element. One that lies exactly where the choice changes
/// is no matter of rounding: "nearest_mode" says which element it takes.
Wire nearest(const Wire& x, const ResizedAxis& axis, const Operation& op) {
  const std::string& mode = op.choice("coordinate_transformation_mode");
  const std::string& rounding = op.choice("nearest_mode");
  const bool downward = rounding == "floor" || rounding == "round_prefer_ceil";
  const auto shifted = [&](const auto& position) {
    const auto source = source_of(position, axis, mode);
    if (!rounding.starts_with("round")) return source;
    return downward ? source + 0.5 : source - 0.5;
  };
  const Ints positions = count_up(0, static_cast<int64_t>(axis.output));
  Wire index = shifted(x.constant(Tensor::from_ints(positions, DType::F32)))
                   .then(downward ? Op::Floor : Op::Ceil)
                   .cast(DType::I64);
  if (op.is(Op::Resize)) {
    Ints is_exact;
    Ints exact;
    for (const int64_t position : positions) {
      // A position is a ratio of short integers, so one that isn't whole is much further off.
      const double source = shifted(static_cast<double>(position));
      exact.push_back(std::llround(source));
      is_exact.push_back(std::abs(source - std::round(source)) <= 0x1p-49 * axis.input ? 1 : 0);
    }
    index = where(x.constant(Tensor::from_ints(is_exact, DType::Bool)),
                  x.constant(Tensor::from_ints(exact)), index);
  }
  return x.then(Op::Gather, {at_most(at_least(index, 0), axis.input - 1)}, {{"axis", axis.axis}});
}

Wire linear(const Wire& x, const ResizedAxis& axis, const Operation& op) {
  const auto count = static_cast<int64_t>(axis.output);
  Ints below;
  Ints above;
  Reals below_weights;
  Reals above_weights;
  for (int64_t i = 0; i < count; ++i) {
    const double source = std::clamp(
        source_of(static_cast<double>(i), axis, op.choice("coordinate_transformation_mode")), 0.0,
        axis.input - 1);
    below.push_back(static_cast<int64_t>(source));
    above.push_back(static_cast<int64_t>(std::ceil(source)));
    above_weights.push_back(source - std::floor(source));
    below_weights.push_back(1 - above_weights.back());
  }
  const auto tap = [&](const Ints& index, const Reals& weights) {
    const Wire taken =
        x.then(Op::Gather, {x.constant(Tensor::from_ints(index))}, {{"axis", axis.axis}});
    return taken * x.numbers({count}, weights).along(axis.axis, x.rank());
  };
  const Wire first = tap(below, below_weights);
  return first + tap(above, above_weights);
}

double filter_weight(double distance, const Operation& op) {
  if (op.choice("mode") == "linear") return std::max(1 - distance, 0.0);
  const double a = op.real("cubic_coeff_a");
  if (distance <= 1) return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
  return distance < 2 ? a * (((((distance - 5) * distance) + 8) * distance) - 4) : 0;
}

/// A cubic filter, or one that antialiasing stretches. Taps past an end repeat the element there.
Wire filtered(const Wire& x, const ResizedAxis& axis, const Operation& op) {
  const double stretch = op.flag("antialias") ? std::min(axis.scale, 1.0) : 1;
  const auto reach =
      static_cast<int64_t>(std::ceil((op.choice("mode") == "cubic" ? 2 : 1) / stretch));
  const auto count = static_cast<int64_t>(axis.output);
  limit_expansion({x.type().size() / std::max<int64_t>(x.shape()[axis.axis], 1), count, 2 * reach});
  Ints taps;
  Reals weights;
  for (int64_t i = 0; i < count; ++i) {
    const double source =
        source_of(static_cast<double>(i), axis, op.choice("coordinate_transformation_mode"));
    double total = 0;
    for (int64_t step = 1 - reach; step <= reach; ++step) {
      const double tap = std::floor(source) + static_cast<double>(step);
      const double inside = std::clamp(tap, 0.0, axis.input - 1);
      const bool is_left_out = tap != inside && op.flag("exclude_outside");
      taps.push_back(static_cast<int64_t>(inside));
      weights.push_back(is_left_out ? 0 : filter_weight(std::abs(tap - source) * stretch, op));
      total += weights.back();
    }
    for (double& weight : std::span(weights).last(2 * reach)) weight /= total == 0 ? 1 : total;
  }
  Shape shape(x.rank() - axis.axis + 1, 1);
  shape[0] = count;
  shape[1] = 2 * reach;
  const Wire taken = x.gather(axis.axis, x.integers(taps).reshape({count, 2 * reach}));
  return (taken * x.numbers(shape, weights)).reduce(Op::ReduceSum, {axis.axis + 1}, false);
}

/// Positions that a crop puts outside the input get a fixed value.
Wire extrapolated(const Wire& x, const ResizedAxis& axis, const Operation& op) {
  const Wire places = x.positions(static_cast<int64_t>(axis.output)).cast(DType::F32);
  const Wire source = source_of(places, axis, "tf_crop_and_resize");
  const Wire is_before = source < 0;
  const Wire is_outside = (is_before | (source > axis.input - 1)).along(axis.axis, x.rank());
  return where(is_outside, x.scalar(op.real("extrapolation_value")), x);
}

Wire resampled(const Wire& x, const ResizedAxis& axis, const Operation& op) {
  if (op.choice("mode") == "nearest") return nearest(x, axis, op);
  const bool is_stretched = op.flag("antialias") && axis.scale < 1;
  return op.choice("mode") == "linear" && !is_stretched ? linear(x, axis, op)
                                                        : filtered(x, axis, op);
}

Wires expand_resize(const Expansion& in) {
  Wire x = in[0];
  std::vector<ResizedAxis> axes = resized_axes(in);
  std::erase_if(
      axes, [](const auto& axis) { return axis.scale == 1 && axis.start == 0 && axis.end == 1; });
  for (const ResizedAxis& axis : axes) x = resampled(x, axis, in.op);
  for (const ResizedAxis& axis : axes) x = crops(in.op) ? extrapolated(x, axis, in.op) : x;
  return {x};
}

int resize_opset(const Call& call) {
  // Opset 10 has a Resize, but one without these attributes.
  return call.op.choice("coordinate_transformation_mode") == "half_pixel_symmetric" ? 19 : 11;
}

}  // namespace

Rows resize() {
  const OpDef exact = {
      .id = Op::Resize,
      .dtypes = anything(10),
      .attrs = {choice_attr("mode", {"nearest", "linear", "cubic"}),
                reals_attr("roi").as_operand(1), reals_attr("scales").as_operand(2),
                ints_attr("sizes").as_operand(3), ints_attr("axes").from_opset(18),
                choice_attr("coordinate_transformation_mode",
                            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                             "align_corners", "asymmetric", "tf_crop_and_resize"})
                    .lacking({"tf_half_pixel_for_nn"}),
                choice_attr("nearest_mode",
                            {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
                choice_attr("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"})
                    .from_opset(18),
                flag_attr("antialias").from_opset(18), real_attr("cubic_coeff_a", -0.75F),
                flag_attr("exclude_outside"), real_attr("extrapolation_value", 0)},
      .infer = resize_type,
      .expand = expand_resize,
      .first_opset = resize_opset};
  // For the reference: the same op, with every position left to f32.
  OpDef rounded = exact;
  rounded.id = Op::RoundedResize;
  rounded.origin = OpOrigin::Internal;
  return {exact, rounded};
}

}  // namespace tgauge::ops
