#include <algorithm>

#include "ir/base/limits.h"
#include "ir/ops/families/rows.h"
#include "ir/ops/geometry.h"

namespace tgauge::ops {
namespace {

Types concat_type(const Call& call) {
  require_same_dtype(call);
  const int64_t axis = call.axis();
  Shape shape = call.shape();
  for (int64_t i = 1; i < call.count(); ++i) {
    Shape expected = call.shape();
    if (call.rank(i) == call.rank()) expected[axis] = call.shape(i)[axis];
    if (call.shape(i) != expected) {
      reject("the shapes {} and {} may differ only on axis {}", list_text(call.shape()),
             list_text(call.shape(i)), axis);
    }
    shape[axis] += expected[axis];
  }
  return {{call.dtype(), std::move(shape)}};
}

Types pad_type(const Call& call) {
  require_same_dtype(call);
  require_scalar(call, 1);
  Shape shape = call.shape();
  const std::vector<PadAxis> pads = pad_axes(call);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += pads[axis].before + pads[axis].after;
  }
  return {{call.dtype(), std::move(shape)}};
}

Types tile_type(const Call& call) {
  const Ints& repeats = call.op.ints("repeats");
  require(std::ssize(repeats) == call.rank(), "\"repeats\" needs one entry for each of {} axes",
          call.rank());
  check_shape(repeats);
  Shape shape = call.shape();
  std::ranges::transform(shape, repeats, shape.begin(), std::multiplies<>());
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_tile(const Expansion& in) {
  Wire x = in[0];
  for (int64_t axis = 0; axis < in.rank(); ++axis) {
    const int64_t repeats = in.op.ints("repeats")[axis];
    if (repeats == 1) continue;
    Shape shape = x.shape();
    const int64_t outer = element_count(shape, 0, axis);
    const int64_t inner = element_count(shape, axis, in.rank());
    shape[axis] *= repeats;
    x = x.reshape({outer, 1, inner}).expand({outer, repeats, inner}).reshape(shape);
  }
  return {x};
}

Wires expand_trilu(const Expansion& in) {
  const Wire x = in[0];
  const int64_t rows = in.shape()[in.rank() - 2];
  const int64_t columns = in.shape().back();
  const int64_t k = std::clamp(in.op.integer("k"), -rows, columns);
  const Wire diagonal = x.constant(Tensor::from_ints(count_up(k, k + rows)).reshaped({rows, 1}));
  const Wire column = x.constant(Tensor::from_ints(count_up(0, columns)));
  return {where(in.op.flag("upper") ? column < diagonal : diagonal < column, x.scalar(0), x)};
}

int64_t block_size(const Call& call) {
  require(call.rank() == 4, "its input needs rank 4, but has rank {}", call.rank());
  const int64_t block = call.op.integer("blocksize");
  require(block >= 1 && block <= 1 << 14, "\"blocksize\" must be from 1 to 16384, not {}", block);
  return block;
}

Types depth_to_space_type(const Call& call) {
  const int64_t block = block_size(call);
  const Shape& in = call.shape();
  require(in[1] % (block * block) == 0, "{} channels don't divide into blocks of {} by {}", in[1],
          block, block);
  return {{call.dtype(), {in[0], in[1] / (block * block), in[2] * block, in[3] * block}}};
}

Wires expand_depth_to_space(const Expansion& in) {
  const int64_t b = block_size(in);
  const Shape out = in.result().shape;
  const int64_t h = in.shape()[2];
  const int64_t w = in.shape()[3];
  const Wire blocks =
      in.op.choice("mode") == "DCR"
          ? in[0].reshape({out[0], b, b, out[1], h, w}).transpose({0, 3, 4, 1, 5, 2})
          : in[0].reshape({out[0], out[1], b, b, h, w}).transpose({0, 1, 4, 2, 5, 3});
  return {blocks.reshape(out)};
}

Types space_to_depth_type(const Call& call) {
  const int64_t block = block_size(call);
  const Shape& in = call.shape();
  require(in[2] % block == 0 && in[3] % block == 0, "\"blocksize\" {} doesn't divide {} by {}",
          block, in[2], in[3]);
  return {{call.dtype(), {in[0], in[1] * block * block, in[2] / block, in[3] / block}}};
}

Wires expand_space_to_depth(const Expansion& in) {
  const int64_t b = block_size(in);
  const Shape out = in.result().shape;
  const Ints perm = in.op.choice("mode") == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  return {
      in[0].reshape({out[0], in.shape()[1], out[2], b, out[3], b}).transpose(perm).reshape(out)};
}

}  // namespace

Rows movement() {
  const AttrSpec block_order = choice_attr("mode", {"DCR", "CRD"});
  return {
      {.id = Op::Concat,
       .operands = {1, Arity::kAny},
       .dtypes = {{1, kIeeeFloats}, {4, kIntegers | kBool}, {13, kBf16}},
       .attrs = {int_attr("axis").needed()},
       .infer = concat_type},
      {.id = Op::Pad,
       .operands = {1, 2},
       .dtypes = {{1, kIeeeFloats}, {11, kIntegers}, {13, kBool | kBf16}},
       .attrs = {ints_attr("pads").needed().as_operand(1, 11),
                 ints_attr("axes").from_opset(18).as_operand(3, 18),
                 choice_attr("mode", {"constant", "reflect", "edge", "wrap"})},
       .infer = pad_type,
       .first_opset = [](const Call& call) { return call.op.choice("mode") == "wrap" ? 19 : 1; },
       .early_scalar_attrs = {"value"}},
      {.id = Op::Tile,
       .dtypes = {{1, kIeeeFloats}, {6, kIntegers | kBool}, {13, kBf16}},
       .attrs = {ints_attr("repeats").needed().as_operand(1)},
       .infer = tile_type,
       .expand = expand_tile},
      {.id = Op::Trilu,
       .dtypes = anything(14),
       .attrs = {int_attr("k", 0).as_operand(1), flag_attr("upper", true)},
       .infer =
           [](const Call& call) {
             require_rank(call, 2);
             return same_type(call);
           },
       .expand = expand_trilu},
      {.id = Op::DepthToSpace,
       .dtypes = anything(),
       .attrs = {int_attr("blocksize").needed(), block_order.from_opset(11)},
       .infer = depth_to_space_type,
       .expand = expand_depth_to_space},
      {.id = Op::SpaceToDepth,
       .dtypes = anything(),
       .attrs = {int_attr("blocksize").needed(), block_order.from_opset(28)},
       .infer = space_to_depth_type,
       .expand = expand_space_to_depth},
  };
}

}  // namespace tgauge::ops
