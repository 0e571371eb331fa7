#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Types loss_types(const Call& call) {
  require_rank(call, 2);
  require_dtype(call, 1, kIndices);
  require_like_first(call, {2});
  Shape labels = call.shape();
  labels.erase(labels.begin() + 1);
  require_shape(call, 1, labels);
  require_vector(call, 2, call.shape()[1]);
  Types types{{call.dtype(), call.op.choice("reduction") == "none" ? labels : Shape()}};
  if (call.op.is(Op::SoftmaxCrossEntropyLoss)) types.push_back(call.type());
  return types;
}

Wire loss(const Expansion& in, const Wire& log_probabilities) {
  Wire labels = in[1].cast(DType::I64);
  Wire is_ignored;
  if (in.op.has("ignore_index")) {
    is_ignored = equal(labels, labels.integers({in.op.integer("ignore_index")}));
    labels = where(is_ignored, labels.scalar(0), labels);
  }
  labels = provided_zero(labels, at_most(labels, 0));
  const auto counted = [&](const Wire& x) {
    return is_ignored ? where(is_ignored, x.scalar(0), x) : x;
  };
  const Wire chosen =
      log_probabilities
          .then(Op::GatherElements, {labels.then(Op::Unsqueeze, {}, {{"axes", Ints{1}}})},
                {{"axis", 1}})
          .reshape(in.shape(1));
  const Wire weights = in[2] ? in[2].gather(0, labels) : chosen.scalar(1).expand(in.shape(1));
  const Wire losses = counted(-chosen * weights);
  const std::string& reduction = in.op.choice("reduction");
  if (reduction == "none") return losses;
  const Ints axes = count_up(0, in.rank(1));
  const Wire total = losses.reduce(Op::ReduceSum, axes, false);
  return reduction == "sum" ? total : total / counted(weights).reduce(Op::ReduceSum, axes, false);
}

}  // namespace

Rows losses() {
  OpDef likelihood{
      .id = Op::NegativeLogLikelihoodLoss,
      .operands = {2, 3},
      .dtypes = floats(12, 22),
      .attrs = {choice_attr("reduction", {"mean", "sum", "none"}), int_attr("ignore_index")},
      .infer = loss_types,
      .expand = [](const Expansion& in) -> Wires { return {loss(in, in[0])}; },
      .auxiliary_operands = {1}};
  OpDef entropy = likelihood;
  entropy.id = Op::SoftmaxCrossEntropyLoss;
  entropy.dtypes = floats(12);
  entropy.optional_results = true;
  entropy.expand = [](const Expansion& in) -> Wires {
    const Wire logs = in[0].then(Op::LogSoftmax, {}, {{"axis", 1}});
    return {loss(in, logs), logs};
  };
  return {std::move(likelihood), std::move(entropy)};
}

}  // namespace tgauge::ops
