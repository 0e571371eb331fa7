#include "tests/legal/rewrites.h"

#include <algorithm>

#include "ir/case/forms.h"

namespace tgauge::testing {
namespace {

using In = const Wires&;
using Rewrites = std::vector<Rewrite>;

/// A value of the graph, to match patterns on.
struct Match {
  const Graph& graph;
  ValueId id;

  bool is(Op op) const { return graph.producer(id, op) != nullptr; }
  const Node& node() const { return *graph.producer(id); }
  Match operator[](size_t operand) const { return {graph, node().operands[operand]}; }
  const TensorType& type() const { return graph.type(id); }
  bool is_constant(double value) const {
    return graph.constant(id) != nullptr && graph.constant(id)->all_equal(value);
  }
};

Wire one_pass_variance(const Wire& x, int64_t first_axis) {
  const Ints axes = count_up(first_axis, x.rank());
  const Wire mean = x.reduce(Op::ReduceMean, axes);
  const Wire mean_square = (x * x).reduce(Op::ReduceMean, axes);
  return mean_square - (mean * mean);
}

Wire running_energy(const Wire& x, const Operation& op, DType accumulator) {
  const int64_t size = op.integer("size");
  const int64_t channels = x.shape()[1];
  const Wire wide = x.cast(accumulator);
  const Wire shares = wide * wide * (op.real("alpha") / static_cast<double>(size));
  const auto share = [&](int64_t channel) { return shares.slice(1, channel, channel + 1); };
  Wire total = wide.scalar(op.real("bias"));
  Wires totals;
  for (int64_t channel = -(size / 2); channel < channels; ++channel) {
    const int64_t entering = channel + (size / 2);
    if (entering < channels) total = total + share(entering);
    if (entering >= size) total = total - share(entering - size);
    if (channel >= 0) totals.push_back(total);
  }
  return totals[0]
      .then(Op::Concat, {totals.begin() + 1, totals.end()}, {{"axis", 1}})
      .cast(x.dtype());
}

void add_composite_forms(const Match& y, const Contract& contract, Rewrites& found) {
  const Operation& op = y.node().op;
  const auto kernel = [&](Form form, Op of, std::function<Wire(In)> formula) {
    if (contract.allows(form) && y.is(of)) found.push_back({{y[0].id}, std::move(formula), true});
  };
  kernel(Form::TextbookSoftplus, Op::Softplus,
         [](In x) { return (x[0].then(Op::Exp) + 1).then(Op::Log); });
  kernel(Form::TextbookLogSumExp, Op::ReduceLogSumExp, [&op](In x) {
    return x[0].then(Op::Exp).then(Op::ReduceSum, {}, op.attrs()).then(Op::Log);
  });
  kernel(Form::OnePassVariance, Op::Variance,
         [&op](In x) { return one_pass_variance(x[0], op.integer("axis")); });
  if (y.is(Op::LocalEnergy) && y.type().shape[1] <= 64) {
    kernel(Form::RunningLrn, Op::LocalEnergy,
           [&op, wide = contract.accumulator(y.type().dtype)](In x) {
             return running_energy(x[0], op, wide);
           });
  }
  kernel(Form::SignOfNanIsZero, Op::Sign,
         [](In x) { return where(x[0] < 0, x[0].scalar(-1), (x[0] > 0).cast(x[0].dtype())); });
  if (contract.allows(Form::FiniteClipBounds) && y.is(Op::Clip) && y.node().operands.size() == 2) {
    found.push_back({y.node().operands, [](In x) {
                       const Wire most = x[0].scalar(float_format(x[0].dtype()).max_finite);
                       return x[0].then(Op::Clip, {x[1], most});
                     }});
  }
  if (contract.allows(Form::NarrowDequantise) && y.is(Op::DequantizeLinear) &&
      kHalves.contains(y.type().dtype) && y.node().operands.size() == 2 &&
      y[1].type().rank() == 0) {
    found.push_back({y.node().operands,
                     [half = y.type().dtype](In x) { return x[0].cast(half) * x[1].cast(half); },
                     true});
  }
}

void add_identities(const Match& y, const Contract& contract, Rewrites& found) {
  using enum Form;
  const auto becomes = [&](Form form, std::initializer_list<Match> operands, Wire (*formula)(In)) {
    ValueIds ids;
    for (const Match& operand : operands) ids.push_back(operand.id);
    if (contract.allows(form)) found.push_back({ids, formula});
  };
  if (y.is(Op::Mul) && y[0].is(Op::Exp) && y[1].is(Op::Exp))
    becomes(MergedExponentials, {y[0][0], y[1][0]},
            [](In x) { return (x[0] + x[1]).then(Op::Exp); });
  if (y.is(Op::Div) && y[0].is(Op::Exp) && y[1].is(Op::Exp))
    becomes(MergedExponentials, {y[0][0], y[1][0]},
            [](In x) { return (x[0] - x[1]).then(Op::Exp); });
  if (y.is(Op::Div) && y[1].is(Op::Exp))
    becomes(NegatedExponent, {y[0], y[1][0]}, [](In x) { return (-x[1]).then(Op::Exp) * x[0]; });
  if (y.is(Op::Div) && y[0].is(Op::Div))
    becomes(MergedDivisions, {y[0][0], y[0][1], y[1]}, [](In x) { return x[0] / (x[1] * x[2]); });
  if (y.is(Op::Div) && y[1].is(Op::Div))
    becomes(MergedDivisions, {y[0], y[1][0], y[1][1]}, [](In x) { return (x[0] * x[2]) / x[1]; });
  if (y.is(Op::Log) && y[0].is(Op::Exp))
    becomes(SimplifiedLogarithms, {y[0][0]}, [](In x) { return x[0]; });
  if (y.is(Op::Log) && y[0].is(Op::Sqrt))
    becomes(SimplifiedLogarithms, {y[0][0]}, [](In x) { return x[0].then(Op::Log) * 0.5; });
  if (y.is(Op::Sqrt) && y[0].is(Op::Mul) && y[0][0].id == y[0][1].id)
    becomes(RootOfSquare, {y[0][0]}, [](In x) { return x[0].then(Op::Abs); });
  if (!y.is(Op::Pow)) return;
  const auto power = [&](double exponent, Wire (*formula)(In)) {
    if (y[1].is_constant(exponent)) becomes(ConstantPowers, {y[0]}, formula);
  };
  power(2, [](In x) { return x[0] * x[0]; });
  power(3, [](In x) { return x[0] * (x[0] * x[0]); });
  power(-1, [](In x) { return x[0].then(Op::Reciprocal); });
  power(0.5, [](In x) { return x[0].then(Op::Sqrt); });
}

/// Reorderings that reach further than `LooseArithmetic` does.
void add_foldings(const Match& y, Rewrites& found) {
  const ValueIds& operands = y.node().operands;
  const auto has_own_dtype = [&](ValueId id) { return y.graph.type(id).dtype == y.type().dtype; };
  if (y.is(Op::BatchNormalization) && y.type().rank() > 1 &&
      std::ranges::all_of(operands, has_own_dtype)) {
    found.push_back({operands, [epsilon = y.node().op.real("epsilon")](In x) {
                       const Wire scale = x[1] / (x[4] + epsilon).then(Op::Sqrt);
                       const Wire shift = x[2] - (x[3] * scale);
                       return (x[0] * scale.along(1, x[0].rank())) + shift.along(1, x[0].rank());
                     }});
  }
  if (y.is(Op::Mul) && y[0].is(Op::MatMul) && y[1].type().rank() == 0 &&
      !kHalves.contains(y.type().dtype)) {
    found.push_back({{y[0][0].id, y[0][1].id, y[1].id},
                     [](In x) { return x[0].then(Op::MatMul, {x[1] * x[2]}); }});
  }
}

bool is_per_tensor(const Match& y, Op op) {
  return y.is(op) && y.node().operands.size() == 3 && y[1].type() == TensorType{DType::F32, {}} &&
         y[2].type().rank() == 0 && DTypeSet{DType::I8, DType::U8}.contains(y[2].type().dtype);
}

bool is_integer_product(const Match& y) {
  return y.is(Op::MatMul) && y.type().dtype == DType::F32 &&
         is_per_tensor(y[0], Op::DequantizeLinear) && is_per_tensor(y[1], Op::DequantizeLinear);
}

void add_integer_kernels(const Match& y, const Contract& contract, Rewrites& found) {
  if (contract.allows(Form::RequantisedTies) && is_per_tensor(y, Op::QuantizeLinear) &&
      is_integer_product(y[0])) {
    const Match a = y[0][0];
    const Match b = y[0][1];
    found.push_back({{a[0].id, a[1].id, a[2].id, b[0].id, b[1].id, b[2].id, y[1].id, y[2].id},
                     [](In x) { return x[0].then(Op::QLinearMatMul, {x.begin() + 1, x.end()}); }});
  }
  if (contract.allows(Form::RoundedBias) && y.is(Op::Add) && is_integer_product(y[0])) {
    found.push_back({{y[0].id, y[1].id, y[0][0][1].id, y[0][1][1].id},
                     [](In x) {
                       const Wire step = x[2] * x[3];
                       return x[0] + ((x[1] / step).then(Op::Round) * step);
                     },
                     true});
  }
}

}  // namespace

std::vector<Rewrite> rewrites_of(const Graph& graph, const Node& node, const Contract& contract) {
  Rewrites found;
  if (node.results.size() != 1) return found;
  const Match y{graph, node.results[0]};
  add_integer_kernels(y, contract, found);
  if (!is_float(y.type().dtype)) return found;
  add_composite_forms(y, contract, found);
  add_identities(y, contract, found);
  if (contract.allows(Term::Reassociation)) add_foldings(y, found);
  return found;
}

}  // namespace tgauge::testing
