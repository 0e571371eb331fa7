#include <algorithm>

#include "ir/base/limits.h"
#include "ir/ops/families/rows.h"
#include "ir/ops/geometry.h"

namespace tgauge::ops {
namespace {

Types reshape_type(const Call& call) {
  Shape shape = call.op.ints("shape");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0 || call.op.flag("allowzero")) continue;
    require(axis < call.rank(), "the 0 at position {} has no input dim to copy; set \"allowzero\"",
            axis);
    shape[axis] = call.shape()[axis];
  }
  const int64_t size = call.type().size();
  const auto free = std::ranges::find(shape, -1);
  if (free != shape.end()) *free = 1;
  check_shape(shape);
  if (free != shape.end()) {
    require(element_count(shape) > 0, "the -1 in \"shape\" is ambiguous beside a dim of 0");
    *free = size / element_count(shape);
  }
  if (element_count(shape) != size) {
    reject("{} has {}, which don't fill the shape {}", to_string(call.type()),
           counted(size, "element"), list_text(call.op.ints("shape")));
  }
  return {{call.dtype(), std::move(shape)}};
}

Types squeeze_type(const Call& call) {
  const Ints axes = resolve_axes(call.op.ints("axes"), call.rank());
  Shape shape;
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    const int64_t dim = call.shape()[axis];
    const bool dropped = call.op.has("axes") ? std::ranges::count(axes, axis) > 0 : dim == 1;
    require(!dropped || dim == 1, "axis {} has size {}, so it can't be squeezed", axis, dim);
    if (!dropped) shape.push_back(dim);
  }
  return {{call.dtype(), std::move(shape)}};
}

Types unsqueeze_type(const Call& call) {
  const int64_t rank = call.rank() + std::ssize(call.op.ints("axes"));
  require(rank <= limits::kRank, "rank {} is above the limit of {}", rank, limits::kRank);
  Ints axes = resolve_axes(call.op.ints("axes"), rank);
  std::ranges::sort(axes);
  Shape shape = call.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {{call.dtype(), std::move(shape)}};
}

Types flatten_type(const Call& call) {
  const int64_t axis = call.op.integer("axis") == call.rank() ? call.rank() : call.axis();
  return {{call.dtype(),
           {element_count(call.shape(), 0, axis), element_count(call.shape(), axis, call.rank())}}};
}

Types transpose_type(const Call& call) {
  Shape shape;
  for (const int64_t axis : permutation(call)) shape.push_back(call.shape()[axis]);
  return {{call.dtype(), std::move(shape)}};
}

Types slice_type(const Call& call) {
  Shape shape;
  for (const SliceAxis& axis : slice_axes(call)) shape.push_back(axis.count);
  return {{call.dtype(), std::move(shape)}};
}

Types split_types(const Call& call) {
  const int64_t axis = call.axis();
  const int64_t dim = call.shape()[axis];
  require(call.op.has("split") != call.op.has("num_outputs"),
          R"(give either "split" or "num_outputs")");
  Ints sizes = call.op.ints("split");
  const int64_t count = call.op.has("split") ? std::ssize(sizes) : call.op.integer("num_outputs");
  require(count >= 1 && count <= limits::kResultsPerNode, "it must make 1 to {} parts, not {}",
          limits::kResultsPerNode, count);
  if (sizes.empty()) {
    sizes.assign(count, (dim + count - 1) / count);
    sizes.back() = dim - (sizes.front() * (count - 1));
  }
  Types parts;
  int64_t left = dim;
  for (const int64_t size : sizes) {
    require(size >= 0 && size <= left, "a part of size {} doesn't fit an axis of {}", size, dim);
    left -= size;
    parts.push_back(call.type());
    parts.back().shape[axis] = size;
  }
  require(left == 0, "the parts leave {} of an axis of {}", left, dim);
  return parts;
}

int split_opset(const Call& call) {
  const bool uneven =
      call.op.has("num_outputs") && call.shape()[call.axis()] % call.op.integer("num_outputs") != 0;
  return uneven ? 18 : 1;
}

Wires expand_split(const Expansion& in) {
  Wires parts;
  int64_t start = 0;
  for (const TensorType& part : split_types(in)) {
    const int64_t end = start + part.shape[in.axis()];
    parts.push_back(in[0].slice(in.axis(), start, end));
    start = end;
  }
  return parts;
}

Wires as_reshape(const Expansion& in) { return {in[0].reshape(in.result().shape)}; }

/// For an op that took floats alone until `opset`.
DTypeHistory floats_until(int opset) {
  return {{1, kIeeeFloats}, {opset, kIntegers | kBool}, {13, kBf16}};
}

}  // namespace

Rows views() {
  return {
      {.id = Op::Identity,
       .dtypes = with_narrow(anything(), 19),
       .infer = same_type,
       .expand = as_reshape},
      {.id = Op::Reshape,
       .dtypes = with_narrow(floats_until(5), 19),
       .attrs = {ints_attr("shape").needed().as_operand(1, 5),
                 flag_attr("allowzero").from_opset(14)},
       .infer = reshape_type},
      {.id = Op::Squeeze,
       .dtypes = with_narrow(anything(), 21),
       .attrs = {ints_attr("axes").as_operand(1, 13)},
       .infer = squeeze_type,
       .expand = as_reshape},
      {.id = Op::Unsqueeze,
       .dtypes = with_narrow(anything(), 21),
       .attrs = {ints_attr("axes").needed().as_operand(1, 13)},
       .infer = unsqueeze_type,
       .expand = as_reshape},
      {.id = Op::Flatten,
       .dtypes = with_narrow(floats_until(9), 21),
       .attrs = {int_attr("axis", 1)},
       .infer = flatten_type,
       .expand = as_reshape,
       .first_opset = [](const Call& call) { return call.op.integer("axis") < 0 ? 11 : 1; }},
      {.id = Op::Transpose,
       .dtypes = with_narrow(anything(), 21),
       .attrs = {ints_attr("perm")},
       .infer = transpose_type},
      {.id = Op::Expand,
       .dtypes = anything(8),
       .attrs = {ints_attr("shape").needed().as_operand(1)},
       .infer = [](const Call& call) -> Types {
         return {{call.dtype(), broadcast(call.shape(), call.op.ints("shape"))}};
       }},
      {.id = Op::Slice,
       .dtypes = anything(),
       .attrs = {ints_attr("starts").needed().as_operand(1, 10),
                 ints_attr("ends").needed().as_operand(2, 10), ints_attr("axes").as_operand(3, 10),
                 ints_attr("steps").from_opset(10).as_operand(4, 10)},
       .infer = slice_type},
      {.id = Op::Split,
       .dtypes = floats_until(2),
       .attrs = {int_attr("axis", 0), ints_attr("split").as_operand(1, 13),
                 int_attr("num_outputs")},
       .infer = split_types,
       .expand = expand_split,
       .first_opset = split_opset},
  };
}

}  // namespace tgauge::ops
