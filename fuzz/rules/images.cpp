#include <algorithm>

#include "fuzz/rules/layers.h"
#include "ir/base/error.h"
#include "ir/ops/geometry.h"

namespace tgauge::rules {
namespace {

// Ops that sample an image, or place elements in one.

void grid_sample(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(4, draft.plan().opset >= 20 ? 5 : 4));
  layer.vary({"mode", "padding_mode", "align_corners"});
  Shape grid{layer.dims[0]};
  for (int64_t axis = 2; axis < layer.x.rank(); ++axis) grid.push_back(draft.choose.between(1, 3));
  grid.push_back(layer.x.rank() - 2);
  layer.add({layer.steps(grid, -90, 90, 1.0 / 64)});
}

void affine_grid(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(0, 6));
  const int64_t dims = draft.choose.between(2, 3);
  layer.x = layer.weights({1, dims, dims + 1});
  Ints size{1, 2};
  for (int64_t axis = 0; axis < dims; ++axis) size.push_back(draft.choose.between(2, 5 - dims));
  layer.attrs["size"] = size;
  layer.vary({"align_corners"});
  layer.add({});
}

void roi_align(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(4));
  layer.vary({"mode", "coordinate_transformation_mode"});
  for (const char* name : {"output_height", "output_width", "sampling_ratio"})
    layer.maybe(name, {2, 1, 3});
  layer.maybe("spatial_scale", {0.5, 1.5});
  const int64_t regions = draft.choose.between(1, 3);
  Reals corners;
  for (int64_t region = 0; region < regions; ++region) {
    for (const int64_t axis : {3, 2})
      corners.push_back(static_cast<double>(draft.choose.between(-4, 4 * layer.dims[axis])) / 4);
    for (int side = 0; side < 2; ++side)
      corners.push_back(corners[corners.size() - 2] +
                        (static_cast<double>(draft.choose.between(1, 15)) / 4));
  }
  layer.add({draft.parameter(Tensor::from_reals({layer.x.dtype(), {regions, 4}}, corners)),
             layer.integers(DType::I64, {regions}, 0, layer.dims[0] - 1)});
}

void deform_conv(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(4));
  Convolution conv = draw_convolution(draft, layer.dims, false);
  conv.attrs.erase("auto_pad");
  Shape each = conv_window(Operation(Op::Conv, conv.attrs), layer.dims, conv.weights).result();
  const int64_t groups = layer.divisor(layer.dims[1]);
  each[1] = groups * element_count(conv.weights, 2, 4);
  Shape offsets = each;
  offsets[1] *= 2;
  require(element_count(offsets) <= 4 * draft.room(), "the offsets are too many");
  layer.attrs = conv.attrs;
  layer.attrs["offset_group"] = groups;
  layer.add({layer.weights(conv.weights), layer.steps(offsets, -12, 12, 0.125),
             layer.maybe_weights({conv.out_channels}), layer.maybe_weights(each)});
}

void columns(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(3));
  Choices& choose = draft.choose;
  const int64_t taps = layer.divisor(layer.dims[1]);
  const int64_t first_taps = layer.divisor(taps);
  const int64_t first_places = layer.divisor(layer.dims[2]);
  const Ints block{first_taps, taps / first_taps};
  const Ints places{first_places, layer.dims[2] / first_places};
  const Ints strides{choose.between(1, 2), 1};
  const Ints dilations{1, choose.between(1, 2)};
  const Ints pads{choose.below(2), 0, 0, choose.below(2)};
  Ints image;
  for (size_t axis = 0; axis < 2; ++axis)
    image.push_back(((places[axis] - 1) * strides[axis]) + ((block[axis] - 1) * dilations[axis]) +
                    1 - pads[axis] - pads[axis + 2]);
  layer.attrs = {{"image_shape", image},
                 {"block_shape", block},
                 {"strides", strides},
                 {"dilations", dilations},
                 {"pads", pads}};
  layer.add({});
}

void unpool(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(3, 4));
  Ints window(layer.x.rank() - 2, 1);
  window.back() = 2;
  layer.attrs = {{"kernel_shape", window}, {"strides", window}};
  Ints places = count_up(0, layer.x.type().size());
  for (int64_t& place : places) place = (2 * place) + draft.choose.below(2);
  layer.add({draft.parameter(Tensor::from_ints(places).reshaped(layer.dims))});
}

void crop_or_pad(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(1, 5));
  const Ints axes = some_axes(draft, layer.x.rank());
  Ints lengths;
  for (const int64_t axis : resolve_axes(axes, layer.x.rank()))
    lengths.push_back(std::max<int64_t>(layer.dims[axis] + draft.choose.between(-3, 3), 1));
  layer.attrs = {{"axes", axes}, {"shape", lengths}};
  layer.add({});
}

void suppress(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.min_rank = 3, .max_rank = 3, .fits = [](const Shape& shape) {
                            return shape[2] <= 12;
                          }});
  const Wire scores =
      std::exchange(layer.x, layer.steps({layer.dims[0], layer.dims[2], 4}, 1, 12, 0.25));
  layer.vary({"center_point_box"});
  layer.attrs["max_output_boxes_per_class"] = Ints{draft.choose.between(1, 4)};
  const auto threshold = [&](double value) {
    return draft.constant(Tensor::filled({DType::F32, {1}}, value));
  };
  layer.add({scores, threshold(draft.choose.one_of({0.3, 0.05, 0.6})),
             draft.choose.chance(0.5) ? threshold(0.1) : Wire()});
}

}  // namespace

Rules::Part images() {
  return {"fuzz/rules/images.cpp",
          {{{Op::GridSample}, grid_sample},
           {{Op::AffineGrid}, affine_grid},
           {{Op::RoiAlign}, roi_align},
           {{Op::DeformConv}, deform_conv},
           {{Op::Col2Im}, columns},
           {{Op::MaxUnpool}, unpool},
           {{Op::CenterCropPad}, crop_or_pad},
           {{Op::NonMaxSuppression}, suppress}}};
}

}  // namespace tgauge::rules
