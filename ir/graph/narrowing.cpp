#include "ir/graph/narrowing.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "ir/graph/rewriter.h"
#include "ir/graph/wire.h"
#include "ir/ops/geometry.h"
#include "ir/ops/groups.h"

namespace tgauge {
namespace {

struct Range {
  int64_t begin;
  int64_t end;

  bool operator==(const Range&) const = default;
};

/// For each axis of a value, the coordinates that are wanted.
using Box = std::vector<Range>;

Box whole(const Shape& shape) {
  Box box;
  for (const int64_t length : shape) box.push_back({0, length});
  return box;
}

Shape shape_of(const Box& box) {
  Shape shape;
  for (const auto& [begin, end] : box) shape.push_back(end - begin);
  return shape;
}

/// `op` can give the box `result` of a node's result from the boxes `operands` of its operands. It
/// starts as the whole node.
struct Demand {
  const Call& call;
  const Shape& shape;
  const Box& wanted;
  Box result;
  std::vector<Box> operands;
  Operation op;

  /// Narrows one axis of the result, and the axis `own` of an operand that runs along with it.
  void tie(int64_t axis, int64_t operand, int64_t own) {
    result[axis] = wanted[axis];
    if (call.has(operand) && own >= 0 && call.shape(operand)[own] == shape[axis])
      operands[operand][own] = wanted[axis];
  }

  /// The same for each operand that is broadcast to the result, from `first` on.
  void tie_broadcast(int64_t axis, int64_t first = 0) {
    for (int64_t i = first; i < call.count(); ++i)
      tie(axis, i, call.has(i) ? axis + call.rank(i) - std::ssize(shape) : -1);
  }
};

void through_matrices(Demand& demand) {
  const Call& call = demand.call;
  const int64_t rank = std::ssize(demand.shape);
  if (call.rank(0) < 2 || call.rank(1) < 2) return;
  const auto is_turned = [&](std::string_view flag) {
    return call.op.is(Op::Gemm) && call.op.flag(flag);
  };
  for (int64_t axis = 0; axis < rank - 2; ++axis) demand.tie_broadcast(axis);
  demand.tie(rank - 2, 0, call.rank(0) - (is_turned("transA") ? 1 : 2));
  demand.tie(rank - 1, 1, call.rank(1) - (is_turned("transB") ? 2 : 1));
  for (const int64_t axis : {rank - 2, rank - 1}) demand.tie_broadcast(axis, 2);
}

void through_convolution(Demand& demand) {
  const Call& call = demand.call;
  const Window window = conv_window(call.op, call.shape(0), call.shape(1));
  demand.tie(0, 0, 0);
  if (window.groups == 1) {
    demand.tie(1, 1, 0);
    demand.tie(1, 2, 0);
  }
  const size_t axes = window.axes.size();
  Box inputs = demand.operands[0];
  Ints pads(2 * axes);
  for (size_t i = 0; i < axes; ++i) {
    const WindowAxis& axis = window.axes[i];
    const int64_t begin = (demand.wanted[i + 2].begin * axis.stride) - axis.pad_before;
    const int64_t end =
        ((demand.wanted[i + 2].end - 1) * axis.stride) - axis.pad_before + axis.span();
    if (begin >= axis.input || end <= 0) return;
    inputs[i + 2] = {std::max<int64_t>(begin, 0), std::min(end, axis.input)};
    pads[i] = inputs[i + 2].begin - begin;
    pads[i + axes] = end - inputs[i + 2].end;
  }
  demand.operands[0] = inputs;
  std::copy(demand.wanted.begin() + 2, demand.wanted.end(), demand.result.begin() + 2);
  Attrs attrs = call.op.attrs();
  attrs.erase("auto_pad");
  attrs["pads"] = pads;
  demand.op = Operation(Op::Conv, std::move(attrs));
}

/// The axes on both sides fall into groups of equal size. Each narrows along its first axes.
void through_reshape(Demand& demand) {
  const Shape& from = demand.call.shape();
  const Shape& to = demand.shape;
  size_t i = 0;
  size_t j = 0;
  while (element_count(from, static_cast<int64_t>(i), std::ssize(from)) > 1) {
    while (from[i] == 1) ++i;
    while (to[j] == 1) ++j;
    const auto [first_from, first_to] = std::pair(i++, j++);
    int64_t size_from = from[first_from];
    int64_t size_to = to[first_to];
    while (size_from != size_to) size_from < size_to ? size_from *= from[i++] : size_to *= to[j++];
    const int64_t inner_from = size_from / from[first_from];
    const int64_t inner_to = size_to / to[first_to];
    const int64_t step = std::lcm(inner_from, inner_to);
    const int64_t begin = demand.wanted[first_to].begin * inner_to / step * step;
    const int64_t end = ((demand.wanted[first_to].end * inner_to) + step - 1) / step * step;
    demand.operands[0][first_from] = {begin / inner_from, end / inner_from};
    demand.result[first_to] = {begin / inner_to, end / inner_to};
  }
  demand.op = Operation(Op::Reshape, {{"shape", shape_of(demand.result)}});
}

void through_reduction(Demand& demand) {
  const Ints reduced = reduced_axes(demand.call);
  for (int64_t own = 0, axis = 0; own < demand.call.rank(); ++own) {
    const bool is_kept = !std::ranges::binary_search(reduced, own);
    if (is_kept) demand.tie(axis, 0, own);
    if (is_kept || demand.op.flag("keepdims")) ++axis;
  }
}

void through_slice(Demand& demand) {
  const std::vector<SliceAxis> axes = slice_axes(demand.call);
  if (std::ranges::any_of(axes, [](const SliceAxis& axis) { return axis.step < 0; })) return;
  Ints steps;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [start, step, count] = axes[i];
    const auto [begin, end] = demand.wanted[i];
    demand.operands[0][i] = {start + (begin * step), start + ((end - 1) * step) + 1};
    steps.push_back(step);
  }
  demand.result = demand.wanted;
  demand.op = Operation(
      Op::Slice,
      {{"starts", Ints(axes.size())}, {"ends", shape_of(demand.operands[0])}, {"steps", steps}});
}

void through_gather(Demand& demand) {
  const int64_t axis = demand.call.axis();
  const int64_t indices = demand.call.rank(1);
  for (int64_t i = 0; i < std::ssize(demand.shape); ++i) {
    const bool is_index = i >= axis && i < axis + indices;
    is_index ? demand.tie(i, 1, i - axis) : demand.tie(i, 0, i < axis ? i : i - indices + 1);
  }
}

void narrow(Demand& demand) {
  const Call& call = demand.call;
  const Operation& op = call.op;
  const int64_t rank = std::ssize(demand.shape);
  const auto each_axis = [&](int64_t end, const auto& tie) {
    for (int64_t axis = 0; axis < std::min(end, rank); ++axis) tie(axis);
  };
  const auto tie_all = [&](int64_t axis) { demand.tie_broadcast(axis); };
  const auto tie_first = [&](int64_t axis) { demand.tie(axis, 0, axis); };
  const Family family = op.def().family;

  if (op.is_any({Op::Clip, Op::Identity})) return each_axis(rank, tie_first);
  if (op.is(Op::Slice)) return through_slice(demand);
  if (op.is(Op::Gather)) return through_gather(demand);
  if (op.is(Op::Expand)) {
    each_axis(rank, tie_all);
    demand.op = Operation(Op::Expand, {{"shape", shape_of(demand.result)}});
  }
  if (family == Family::Elementwise || family == Family::Activation)
    return each_axis(rank, tie_all);
  if (op.is_any({Op::LayerNormalization, Op::RMSNormalization}))
    return each_axis(call.axis(), tie_all);
  if (op.is_any({Op::MaxPool, Op::AveragePool, Op::GlobalMaxPool, Op::GlobalAveragePool}))
    return each_axis(2, tie_first);
  if (op.is_any({Op::MatMul, Op::Gemm})) return through_matrices(demand);
  if (op.is(Op::Conv)) return through_convolution(demand);
  if (op.is_any({Op::Reshape, Op::Squeeze, Op::Unsqueeze, Op::Flatten}))
    return through_reshape(demand);
  if (is_reduction(op.def())) return through_reduction(demand);
  if (op.is(Op::Transpose))
    each_axis(rank, [&](int64_t axis) { demand.tie(axis, 0, permutation(call)[axis]); });
  if (op.is_any({Op::Softmax, Op::LogSoftmax, Op::Concat})) {
    each_axis(rank, [&](int64_t axis) {
      if (axis != call.axis()) tie_all(axis);
    });
  }
  if (op.is(Op::BatchNormalization)) {
    each_axis(rank, tie_first);
    for (int64_t i = 1; rank > 1 && i < call.count(); ++i) demand.tie(1, i, 0);
  }
}

Demand demand_of(const Graph& graph, const Node& node, const Call& call, const Box& wanted) {
  const Shape& shape = graph.type(node.results.front()).shape;
  Demand demand{call, shape, wanted, whole(shape), {}, node.op};
  for (int64_t i = 0; i < call.count(); ++i)
    demand.operands.push_back(call.has(i) ? whole(call.shape(i)) : Box());
  if (node.results.size() == 1 && wanted != demand.result && element_count(shape) > 0)
    narrow(demand);
  return demand;
}

/// `wanted` of a value of which `x` holds `held`.
Wire narrowed(Wire x, const Box& held, const Box& wanted) {
  // Slice takes no narrow dtype, and f32 holds all their values.
  if (held != wanted && !kAnyDType.contains(x.dtype())) {
    const Attrs back{{"to", std::string(to_string(x.dtype()))}, {"saturate", 0}};
    return narrowed(x.cast(DType::F32), held, wanted).then(Op::Cast, {}, back);
  }
  for (int64_t axis = 0; axis < std::ssize(wanted); ++axis) {
    const int64_t offset = held[axis].begin;
    if (held[axis] != wanted[axis])
      x = x.slice(axis, wanted[axis].begin - offset, wanted[axis].end - offset);
  }
  return x;
}

Tensor picked(const Tensor& data, const Box& box) {
  if (box == whole(data.shape())) return data;
  Ints positions{0};
  for (size_t axis = 0; axis < box.size(); ++axis) {
    Ints longer;
    for (const int64_t position : positions) {
      for (int64_t coordinate = box[axis].begin; coordinate < box[axis].end; ++coordinate)
        longer.push_back((position * data.shape()[axis]) + coordinate);
    }
    positions = std::move(longer);
  }
  return data.picked(shape_of(box), positions);
}

/// For each value: the least box that covers all that its users want of it.
std::map<ValueId, Box> wanted_parts(const Graph& graph, const Box& element) {
  std::map<ValueId, Box> wanted{{graph.outputs().front(), element}};
  for (size_t position = graph.nodes().size(); position-- > 0;) {
    const Node& node = graph.nodes()[position];
    const ValueId result = node.results.front();
    wanted.try_emplace(result, whole(graph.type(result).shape));
    const Call call = graph.call(node);
    const Demand demand = demand_of(graph, node, call, wanted[result]);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Box& own = demand.operands[i];
      Box& joint = wanted.try_emplace(node.operands[i], own).first->second;
      for (size_t axis = 0; axis < joint.size(); ++axis) {
        joint[axis] = {std::min(joint[axis].begin, own[axis].begin),
                       std::max(joint[axis].end, own[axis].end)};
      }
    }
  }
  return wanted;
}

}  // namespace

Graph around_element(const Graph& graph, ValueId output, const Ints& index) {
  const Graph cone = cone_of(graph, {output}, UnusedInputs::Drop);
  Box element;
  for (const int64_t coordinate : index) element.push_back({coordinate, coordinate + 1});
  std::map<ValueId, Box> held = wanted_parts(cone, element);
  Rewriter rewriter(cone);
  Builder& builder = rewriter.builder();
  for (const ValueId id : cone.leaves()) {
    Tensor data = picked(cone.data(id), held[id]);
    rewriter.replace(id, cone.constant(id) != nullptr ? builder.constant(std::move(data))
                                                      : builder.input(std::move(data)));
  }
  const auto part = [&](ValueId id, const Box& box) {
    return id == kOmitted ? id : narrowed({builder, rewriter[id]}, held[id], box).id();
  };
  for (const Node& node : cone.nodes()) {
    const Call call = cone.call(node);
    const Demand demand = demand_of(cone, node, call, held[node.results.front()]);
    ValueIds operands;
    for (size_t i = 0; i < node.operands.size(); ++i)
      operands.push_back(part(node.operands[i], demand.operands[i]));
    rewriter.replace(node.results, builder.add(demand.op, operands,
                                               {std::vector<std::string>(node.results.size())}));
    for (const ValueId id : node.results)
      held[id] = node.results.size() == 1 ? demand.result : whole(cone.type(id).shape);
  }
  const ValueId only = part(cone.outputs().front(), element);
  return std::move(builder).finish({only});
}

}  // namespace tgauge
