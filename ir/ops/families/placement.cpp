#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// Ops that put elements in places which they compute.

int64_t hot_axis(const Call& call) {
  return resolve_axis(call.op.integer("axis"), call.rank() + 1);
}

Types one_hot_type(const Call& call) {
  require(call.shape(1) == Shape{2}, "it needs two values, for off and on");
  require_dtype(call, 1, kAnyDType);
  Shape shape = call.shape();
  shape.insert(shape.begin() + hot_axis(call), positive(call, "depth"));
  return {{call.dtype(1), std::move(shape)}};
}

Wires expand_one_hot(const Expansion& in) {
  const int64_t depth = in.op.integer("depth");
  const Wire given = in[0].cast(DType::I64).then(Op::Unsqueeze, {}, {{"axes", Ints{hot_axis(in)}}});
  const Wire is_from_end = given < 0;
  const Wire index = where(is_from_end, given + static_cast<double>(depth), given);
  const Wire is_hot = equal(index, index.positions(depth, hot_axis(in), index.rank()));
  return {in[1].reshape({2}).gather(0, is_hot.cast(DType::I64))};
}

Types eye_type(const Call& call) {
  require_exact_rank(call, 0, 2);
  const DType dtype = call.op.has("dtype") ? call.op.dtype("dtype") : call.dtype();
  require(!is_narrow(dtype), "it can't give {}", to_string(dtype));
  return {{dtype, call.shape()}};
}

Wires expand_eye(const Expansion& in) {
  const Wire columns = in[0].positions(in.shape()[1]);
  const Wire diagonal = columns - columns.positions(in.shape()[0], 0, 2);
  return {equal(diagonal, diagonal.integers({in.op.integer("k")})).cast(in.result().dtype)};
}

Types reverse_type(const Call& call) {
  require_rank(call, 2);
  const int64_t batch = call.op.integer("batch_axis");
  require((batch == 0 || batch == 1) && call.op.integer("time_axis") == 1 - batch,
          "the batch and the time must be the axes 0 and 1");
  require_dtype(call, 1, {DType::I64});
  require_vector(call, 1, call.shape()[batch]);
  return same_type(call);
}

Wires expand_reverse(const Expansion& in) {
  const int64_t axis = in.op.integer("time_axis");
  const Wire lengths =
      provided_within(in[1], static_cast<double>(in.shape()[axis])).along(1 - axis, in.rank());
  const Wire time = lengths.positions(in.shape()[axis], axis, in.rank());
  const Wire is_reversed = time < lengths;
  const Wire source = where(is_reversed, lengths - time - 1, time).expand(in.shape());
  return {in[0].then(Op::GatherElements, {source}, {{"axis", axis}})};
}

Types crop_type(const Call& call) {
  const Ints axes = call.op.has("axes") ? resolve_axes(call.op.ints("axes"), call.rank())
                                        : count_up(0, call.rank());
  const Ints& lengths = call.op.ints("shape");
  require(lengths.size() == axes.size(), "\"shape\" must have {} entries", axes.size());
  Shape shape = call.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i];
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_crop(const Expansion& in) {
  Ints pads(2 * in.rank());
  for (int64_t axis = 0; axis < in.rank(); ++axis) {
    const int64_t growth = in.result().shape[axis] - in.shape()[axis];
    pads[axis] = growth / 2;
    pads[in.rank() + axis] = growth - (growth / 2);
  }
  return {in[0].then(Op::Pad, {}, {{"pads", pads}})};
}

Types cache_type(const Call& call) {
  require(call.axis() > 0, "the axis 0 is the batch; choose another");
  require_like_first(call, {1});
  require_exact_rank(call, 1, call.rank());
  Shape update = call.shape();
  update[call.axis()] = std::min(call.shape(1)[call.axis()], update[call.axis()]);
  require_shape(call, 1, update);
  require_dtype(call, 2, {DType::I64});
  require_vector(call, 2, call.shape()[0]);
  return same_type(call);
}

Wires expand_cache_update(const Expansion& in) {
  if (in.type(1).size() == 0) return {in[0]};
  const int64_t axis = in.axis();
  Wire places = in[0].positions(in.shape(1)[axis], axis, in.rank());
  if (in[2]) places = places + provided_zero(in[2], at_most(in[2], 0)).along(0, in.rank());
  if (in.op.choice("mode") == "circular")
    places = places.then(Op::Mod, {places.scalar(static_cast<double>(in.shape()[axis]))});
  return {in[0].then(Op::ScatterElements, {places.expand(in.shape(1)), in[1]}, {{"axis", axis}})};
}

/// The windows whose elements are the columns.
Window column_window(const Call& call) {
  Attrs attrs = call.op.attrs();
  attrs.erase("image_shape");
  attrs["kernel_shape"] = attrs.extract("block_shape").mapped();
  Shape image = call.op.ints("image_shape");
  image.insert(image.begin(), {1, 1});
  check_shape(image);
  return pool_window(Operation(Op::MaxPool, std::move(attrs)), image);
}

Types columns_type(const Call& call) {
  require_exact_rank(call, 0, 3);
  const Window window = column_window(call);
  const int64_t taps = element_count(window.each(&WindowAxis::kernel));
  Shape shape = call.op.ints("image_shape");
  if (std::ranges::count(shape, 0) > 0) unsupported("an empty image is not supported");
  shape.insert(shape.begin(), {call.shape()[0], call.shape()[1] / taps});
  check_shape(window.result());
  require_shape(call, 0, {shape[0], shape[1] * taps, element_count(window.result())});
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_columns(const Expansion& in) {
  const Window window = column_window(in);
  const Ints kernel = window.each(&WindowAxis::kernel);
  const Ints outputs = window.each(&WindowAxis::output);
  const int64_t pixels = element_count(in.op.ints("image_shape"));
  const int64_t places = element_count(outputs);
  // What falls in the padding goes to one more pixel, which is dropped.
  Ints targets;
  for (int64_t point = 0; point < element_count(kernel) * places; ++point) {
    int64_t target = 0;
    bool is_inside = true;
    for (size_t i = 0; const WindowAxis& axis : window.axes) {
      const int64_t at = (coordinates_of(point % places, outputs)[i] * axis.stride) -
                         axis.pad_before +
                         (coordinates_of(point / places, kernel)[i] * axis.dilation);
      is_inside = is_inside && at >= 0 && at < axis.input;
      target = is_inside ? (target * axis.input) + at : pixels;
      ++i;
    }
    targets.push_back(target);
  }
  const Shape shape = in.result().shape;
  const Wire x = in[0].reshape({shape[0] * shape[1], std::ssize(targets)});
  const Wire sums = x.zeros({shape[0] * shape[1], pixels + 1})
                        .then(Op::ScatterElements, {x.integers(targets).expand(x.shape()), x},
                              {{"axis", 1}, {"reduction", "add"}});
  return {sums.slice(1, 0, pixels).reshape(shape)};
}

Types unpool_type(const Call& call) {
  require_rank(call, 3);
  require_dtype(call, 1, {DType::I64});
  require_shape(call, 1, call.shape());
  if (call.op.has("output_shape")) return {{call.dtype(), call.op.ints("output_shape")}};
  Shape kernel = call.op.ints("kernel_shape");
  kernel.insert(kernel.begin(), {call.shape()[1], 1});
  check_shape(kernel);
  Shape shape =
      conv_transpose_window(Operation(Op::ConvTranspose, call.op.attrs()), call.shape(), kernel)
          .result();
  shape[1] = call.shape()[1];
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_unpool(const Expansion& in) {
  const Wire x = in[0].reshape({in.type().size()});
  const Wire places = provided_zero(in[1], at_most(in[1], 0)).reshape(x.shape());
  return {x.zeros({in.result().size()})
              .then(Op::ScatterElements, {places, x})
              .reshape(in.result().shape)};
}

}  // namespace

Rows placement() {
  return {
      {.id = Op::OneHot,
       .operands = {2, 2},
       .dtypes = {{11, kNumbers - kBf16}},
       .attrs = {int_attr("depth").needed().as_operand(1), int_attr("axis", -1)},
       .infer = one_hot_type,
       .expand = expand_one_hot,
       .first_opset = [](const Call& call) { return call.dtype(1) == DType::BF16 ? 28 : 11; }},
      {.id = Op::EyeLike,
       .dtypes = since(9, kAnyDType, 22),
       .attrs = {dtype_attr("dtype"), int_attr("k", 0)},
       .infer = eye_type,
       .expand = expand_eye,
       .first_opset =
           [](const Call& call) { return eye_type(call)[0].dtype == DType::BF16 ? 22 : 9; }},
      {.id = Op::ReverseSequence,
       .operands = {2, 2},
       .dtypes = since(10, kAnyDType, 28),
       .attrs = {int_attr("batch_axis", 1), int_attr("time_axis", 0)},
       .infer = reverse_type,
       .expand = expand_reverse,
       .auxiliary_operands = {1}},
      {.id = Op::CenterCropPad,
       .dtypes = anything(18),
       .attrs = {ints_attr("shape").needed().as_operand(1), ints_attr("axes")},
       .infer = crop_type,
       .expand = expand_crop},
      {.id = Op::TensorScatter,
       .operands = {2, 3},
       .dtypes = anything(24),
       .attrs = {int_attr("axis", -2), choice_attr("mode", {"linear", "circular"})},
       .infer = cache_type,
       .expand = expand_cache_update,
       .auxiliary_operands = {2}},
      {.id = Op::Col2Im,
       .dtypes = since(18, kNumbers),
       .attrs = {ints_attr("image_shape").needed().as_operand(1),
                 ints_attr("block_shape").needed().as_operand(2), ints_attr("strides"),
                 ints_attr("pads"), ints_attr("dilations")},
       .infer = columns_type,
       .expand = expand_columns,
       .lacked_dtypes = kBool,
       .overflow = Overflow::Wraps},
      {.id = Op::MaxUnpool,
       .operands = {2, 2},
       .dtypes = floats(9, 22),
       .attrs = {ints_attr("kernel_shape").needed(), ints_attr("strides"), ints_attr("pads"),
                 ints_attr("output_shape").as_operand(2)},
       .infer = unpool_type,
       .expand = expand_unpool,
       .auxiliary_operands = {1}},
  };
}

}  // namespace tgauge::ops
