#include <algorithm>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

void check_element_indices(const Call& call) {
  require_dtype(call, 1, kIndices);
  require(call.rank(1) == call.rank(), "the indices have rank {}, but the data has rank {}",
          call.rank(1), call.rank());
  const int64_t indexed = call.axis();
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    require(axis == indexed || call.shape(1)[axis] <= call.shape()[axis],
            "the indices are longer than the data on axis {}", axis);
  }
}

Types gather_elements_type(const Call& call) {
  check_element_indices(call);
  return {{call.dtype(), call.shape(1)}};
}

Types scatter_type(const Call& call, const Shape& updates) {
  require_dtype(call, 2, {call.dtype()});
  if (call.shape(2) != updates) {
    reject("the updates must have the shape {}, not {}", list_text(updates),
           list_text(call.shape(2)));
  }
  if (call.dtype() == DType::Bool && call.op.choice("reduction") != "none") {
    unsupported("a reduction of bool is not supported");
  }
  return same_type(call);
}

Types scatter_elements_type(const Call& call) {
  check_element_indices(call);
  return scatter_type(call, call.shape(1));
}

int scatter_opset(const Call& call) {
  const std::string& reduction = call.op.choice("reduction");
  return reduction == "max" || reduction == "min" ? 18 : 1;
}

int tuples_opset(const Call& call) { return call.dtype(1) == DType::I32 ? 29 : 1; }

Types gather_type(const Call& call) {
  require_dtype(call, 1, kIndices);
  Shape shape = call.shape();
  shape.insert(shape.erase(shape.begin() + call.axis()), call.shape(1).begin(),
               call.shape(1).end());
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_gather(const Expansion& in) {
  const int64_t axis = in.axis();
  const int64_t outer = element_count(in.shape(), 0, axis);
  const int64_t inner = element_count(in.shape(), axis + 1, in.rank());
  const int64_t count = in.type(1).size();
  const Wire data = in[0].reshape({outer, in.shape()[axis], inner});
  if (outer * inner == 0 && count > 0) {
    // The indices select nothing, but must still be in range.
    const Wire places = in[1].reshape({count});
    const Wire zeros = data.zeros({in.shape()[axis]}).then(Op::GatherElements, {places});
    return {zeros.slice(0, 0, 0).reshape(in.result().shape)};
  }
  const Wire indices = in[1].reshape({1, count, 1}).expand({outer, count, inner});
  return {data.then(Op::GatherElements, {indices}, {{"axis", 1}}).reshape(in.result().shape)};
}

int64_t batch_dims(const Call& call) {
  return call.op.has("batch_dims") ? call.op.integer("batch_dims") : 0;
}

/// The shape of the slices that the index tuples pick, all together.
Shape picked_shape(const Call& call) {
  require_dtype(call, 1, kIndices);
  const Shape& data = call.shape();
  const Shape& indices = call.shape(1);
  const int64_t batch = batch_dims(call);
  require(batch >= 0 && batch < std::min(call.rank(), call.rank(1)),
          "the data and the indices need ranks above {}", batch);
  require(std::equal(data.begin(), data.begin() + batch, indices.begin()),
          "the data and the indices differ in their first {} dims", batch);
  // A scatter's empty tuple addresses the whole tensor.
  const int64_t least = call.op.is(Op::GatherND) ? 1 : 0;
  require(indices.back() >= least && indices.back() <= call.rank() - batch,
          "the last dim of the indices must be from {} to {}", least, call.rank() - batch);
  Shape shape(indices.begin(), indices.end() - 1);
  shape.insert(shape.end(), data.begin() + batch + indices.back(), data.end());
  return shape;
}

/// The data as [batch, indexed, rest], and the index tuples as positions along its middle axis.
std::pair<Wire, Wire> flattened(const Expansion& in) {
  const int64_t first = batch_dims(in);
  const int64_t end = first + in.shape(1).back();
  const int64_t batch = element_count(in.shape(), 0, first);
  const int64_t rest = element_count(in.shape(), end, in.rank());
  const int64_t count = element_count(in.shape(1), first, in.rank(1) - 1);
  const Wire tuples = in[1].reshape({batch, count, end - first});
  Wire position = first == end ? tuples.constant(Tensor::from_ints({0})) : Wire();
  for (int64_t axis = first; axis < end; ++axis) {
    // A table look-up wraps a negative index, and keeps one that is out of range undefined.
    Ints offsets = count_up(0, in.shape()[axis]);
    for (int64_t& offset : offsets) offset *= element_count(in.shape(), axis + 1, end);
    const Wire table = tuples.constant(Tensor::from_ints(offsets));
    const Wire offset = table.then(Op::Gather, {tuples.slice(2, axis - first, axis - first + 1)});
    position = position ? position + offset : offset;
  }
  return {in[0].reshape({batch, element_count(in.shape(), first, end), rest}),
          position.expand({batch, count, rest})};
}

Wires expand_gather_nd(const Expansion& in) {
  const auto [data, positions] = flattened(in);
  return {data.then(Op::GatherElements, {positions}, {{"axis", 1}}).reshape(picked_shape(in))};
}

Wires expand_scatter_nd(const Expansion& in) {
  const auto [data, positions] = flattened(in);
  const Wire scattered =
      data.then(Op::ScatterElements, {positions, in[2].reshape(positions.shape())},
                {{"axis", 1}, {"reduction", in.op.choice("reduction")}});
  return {scattered.reshape(in.shape())};
}

/// The mean of an element and its updates.
Wires expand_mean_scatter(const Expansion& in) {
  Attrs attrs = in.op.attrs();
  attrs["reduction"] = "add";
  const Op op = in.op.is(Op::MeanScatterND) ? Op::ScatterND : Op::ScatterElements;
  const Wire x = at_least_f32(in[0]);
  const Wire sums = x.then(op, {in[1], at_least_f32(in[2])}, attrs);
  const Wire one = x.scalar(1);
  const Wire counts = one.expand(in.shape()).then(op, {in[1], one.expand(in.shape(2))}, attrs);
  return {(sums / counts).cast(in.dtype())};
}

OpDef by_mean(Op id, OpDef scatter, std::string_view name) {
  scatter.onnx_name = name.substr(0, name.find('-'));
  scatter.id = id;
  scatter.name = name;
  scatter.dtypes = floats(29);
  scatter.lacked_dtypes = kIntegers;
  scatter.attrs.back() = choice_attr("reduction", {"mean"}).needed();
  scatter.expand = expand_mean_scatter;
  scatter.origin = OpOrigin::Import;
  return scatter;
}

}  // namespace

Rows irregular() {
  const AttrSpec reduction = choice_attr("reduction", {"none", "add", "mul", "max", "min"})
                                 .lacking({"mean"})
                                 .from_opset(16);
  Rows rows = {
      {.id = Op::Gather,
       .operands = {2, 2},
       .dtypes = anything(),
       .attrs = {int_attr("axis", 0)},
       .infer = gather_type,
       .expand = expand_gather,
       .auxiliary_operands = {1}},
      {.id = Op::GatherElements,
       .operands = {2, 2},
       .dtypes = anything(11),
       .attrs = {int_attr("axis", 0)},
       .infer = gather_elements_type,
       .auxiliary_operands = {1}},
      {.id = Op::GatherND,
       .operands = {2, 2},
       .dtypes = anything(11),
       .attrs = {int_attr("batch_dims", 0).from_opset(12)},
       .infer = [](const Call& call) -> Types { return {{call.dtype(), picked_shape(call)}}; },
       .expand = expand_gather_nd,
       .first_opset = tuples_opset,
       .auxiliary_operands = {1}},
      {.id = Op::ScatterElements,
       .operands = {3, 3},
       .dtypes = anything(11),
       .attrs = {int_attr("axis", 0), reduction},
       .infer = scatter_elements_type,
       .first_opset = scatter_opset,
       .auxiliary_operands = {1},
       .overflow = Overflow::Wraps},
      {.id = Op::ScatterND,
       .operands = {3, 3},
       .dtypes = anything(11),
       .attrs = {reduction},
       .infer = [](const Call& call) { return scatter_type(call, picked_shape(call)); },
       .expand = expand_scatter_nd,
       .first_opset =
           [](const Call& call) { return std::max(scatter_opset(call), tuples_opset(call)); },
       .auxiliary_operands = {1},
       .overflow = Overflow::Wraps},
  };
  for (const auto& [id, like, name] :
       {std::tuple(Op::MeanScatterElements, Op::ScatterElements, "ScatterElements-mean"),
        std::tuple(Op::MeanScatterND, Op::ScatterND, "ScatterND-mean")})
    rows.push_back(by_mean(id, *std::ranges::find(rows, like, &OpDef::id), name));
  return rows;
}

}  // namespace tgauge::ops
