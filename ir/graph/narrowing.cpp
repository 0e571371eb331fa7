#include "ir/graph/narrowing.h"

#include <algorithm>
#include <map>

#include "ir/graph/rewriter.h"
#include "ir/graph/wire.h"
#include "ir/ops/geometry.h"

namespace tgauge {
namespace {

/// For each axis of a value: the one coordinate that is wanted, or `kAll`.
using Pick = Ints;
constexpr int64_t kAll = -1;

Pick whole(int64_t rank) { return Pick(rank, kAll); }

/// What an operand of `shape` gives to `pick` of a result to which it is broadcast.
Pick broadcast_back(const Pick& pick, const Shape& shape) {
  Pick own(pick.end() - std::ssize(shape), pick.end());
  for (size_t axis = 0; axis < own.size(); ++axis) own[axis] = shape[axis] == 1 ? kAll : own[axis];
  return own;
}

/// The node can give `result` of its result from `operands` of its operands.
struct Demand {
  Pick result;
  std::vector<Pick> operands;
};

Demand demand_of(const Graph& graph, const Node& node, const Pick& wanted) {
  const Call call = graph.call(node);
  const Op op = node.op.id();
  const Family family = node.op.def().family;
  Demand demand{whole(std::ssize(wanted))};
  for (int64_t i = 0; i < call.count(); ++i)
    demand.operands.push_back(whole(call.has(i) ? call.rank(i) : 0));
  if (node.results.size() > 1) return demand;

  if ((family == Family::Elementwise || family == Family::Activation) && op != Op::Clip) {
    demand.result = wanted;
    for (int64_t i = 0; i < call.count(); ++i)
      demand.operands[i] = broadcast_back(wanted, call.shape(i));
  } else if (op == Op::Clip || op == Op::BatchNormalization) {
    demand.result = demand.operands[0] = wanted;
    for (int64_t i = 1; op != Op::Clip && call.rank() > 1 && i < call.count(); ++i)
      demand.operands[i] = {wanted[1]};
  } else if (op == Op::Transpose) {
    demand.result = wanted;
    const Ints perm = permutation(call);
    for (size_t axis = 0; axis < perm.size(); ++axis) demand.operands[0][perm[axis]] = wanted[axis];
  } else if (op == Op::Conv && node.op.integer("group") == 1) {
    demand.result[0] = demand.operands[0][0] = wanted[0];
    demand.result[1] = demand.operands[1][0] = wanted[1];
    if (call.has(2)) demand.operands[2] = {wanted[1]};
  } else if (op == Op::MatMul && call.rank(0) >= 2 && call.rank(1) >= 2) {
    demand.result.end()[-2] = demand.operands[0].end()[-2] = wanted.end()[-2];
    demand.result.back() = demand.operands[1].back() = wanted.back();
  } else if (is_among(op,
                      {Op::MaxPool, Op::AveragePool, Op::GlobalMaxPool, Op::GlobalAveragePool})) {
    for (const size_t axis : {0, 1}) demand.result[axis] = demand.operands[0][axis] = wanted[axis];
  }
  return demand;
}

/// `wanted` of a value of which `x` holds `held`.
Wire narrowed(Wire x, const Pick& held, const Pick& wanted) {
  for (int64_t axis = 0; axis < std::ssize(wanted); ++axis) {
    if (held[axis] == kAll && wanted[axis] != kAll && x.shape()[axis] > 1)
      x = x.slice(axis, wanted[axis], wanted[axis] + 1);
  }
  return x;
}

Tensor picked(const Tensor& data, const Pick& pick) {
  if (pick == whole(data.type().rank())) return data;
  Shape shape = data.shape();
  Ints positions{0};
  for (size_t axis = 0; axis < pick.size(); ++axis) {
    const Ints kept = pick[axis] == kAll ? count_up(0, shape[axis]) : Ints{pick[axis]};
    Ints longer;
    for (const int64_t position : positions) {
      for (const int64_t coordinate : kept) longer.push_back((position * shape[axis]) + coordinate);
    }
    positions = std::move(longer);
    shape[axis] = std::ssize(kept);
  }
  return data.picked(std::move(shape), positions);
}

/// For each value: the least that covers all that its users want of it.
std::map<ValueId, Pick> wanted_parts(const Graph& graph, const Ints& index) {
  std::map<ValueId, Pick> wanted{{graph.outputs().front(), index}};
  for (size_t position = graph.nodes().size(); position-- > 0;) {
    const Node& node = graph.nodes()[position];
    const ValueId result = node.results.front();
    wanted.try_emplace(result, whole(graph.type(result).rank()));
    const Demand demand = demand_of(graph, node, wanted[result]);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      Pick& joint = wanted.try_emplace(node.operands[i], demand.operands[i]).first->second;
      for (size_t axis = 0; axis < joint.size(); ++axis)
        joint[axis] = joint[axis] == demand.operands[i][axis] ? joint[axis] : kAll;
    }
  }
  return wanted;
}

}  // namespace

Graph around_element(const Graph& graph, ValueId output, const Ints& index) {
  const Graph cone = cone_of(graph, {output}, UnusedInputs::Drop);
  std::map<ValueId, Pick> held = wanted_parts(cone, index);
  Rewriter rewriter(cone);
  Builder& builder = rewriter.builder();
  for (const ValueId id : cone.leaves()) {
    Tensor data = picked(cone.data(id), held[id]);
    rewriter.replace(id, cone.constant(id) != nullptr ? builder.constant(std::move(data))
                                                      : builder.input(std::move(data)));
  }
  const auto part = [&](ValueId id, const Pick& pick) {
    return id == kOmitted ? id : narrowed({builder, rewriter[id]}, held[id], pick).id();
  };
  for (const Node& node : cone.nodes()) {
    const Demand demand = demand_of(cone, node, held[node.results.front()]);
    ValueIds operands;
    for (size_t i = 0; i < node.operands.size(); ++i)
      operands.push_back(part(node.operands[i], demand.operands[i]));
    rewriter.replace(node.results, builder.add(node.op, operands,
                                               {std::vector<std::string>(node.results.size())}));
    for (const ValueId id : node.results)
      held[id] = node.results.size() == 1 ? demand.result : whole(cone.type(id).rank());
  }
  const ValueId element = part(cone.outputs().front(), index);
  return std::move(builder).finish({element});
}

}  // namespace tgauge
