#include "reference/gradients/backward.h"

#include "ir/graph/gradient.h"
#include "ir/graph/wire.h"
#include "reference/gradients/pullbacks.h"
#include "reference/kernels/mapping.h"
#include "reference/numbers/precise.h"

namespace tgauge::reference {
namespace {

/// By how much a compiler's own value of `y` may be off.
template <class Real>
double spread_of(const Float<Real>& y, DType dtype) {
  return to_double(y.finite.hi - y.finite.lo, Toward::Up) +
         (2 * float_format(dtype).unit_roundoff * y.finite.size());
}

/// A normalisation of halves may keep its mean and its deviation for the backward pass as halves.
template <class Real>
void save_statistic(Interpreter<Real>& inside, const Node& part, DType dtype) {
  if (!kHalves.contains(dtype) || !part.op.is_any({Op::Centre, Op::Sqrt})) return;
  const FloatFormat& format = float_format(dtype);
  Enclosed<Real> saved = *inside.value(part.results.front());
  saved.region = {};
  for (Float<Real>& x : saved.floats)
    x.finite = x.finite.widened((format.unit_roundoff * x.finite.size()) + format.min_subnormal);
  inside.bind(part.results.front(), std::make_shared<const Enclosed<Real>>(std::move(saved)));
}

/// A backward pass over one graph or one expansion, whose values are known.
template <class Real>
class Backward {
 public:
  Backward(Interpreter<Real>& forward, Chain<Real>& chain, const ValueIds& varying)
      : forward_(forward),
        graph_(forward.graph()),
        chain_(chain),
        varies_(graph_.values().size()),
        adjoints_(varies_.size()) {
    for (const ValueId id : varying) varies_[index_of(id)] = true;
    for (const Node& node : graph_.nodes()) {
      if (!has_varying_operand(node)) continue;
      for (const ValueId id : node.results) varies_[index_of(id)] = is_float(graph_.type(id).dtype);
    }
  }

  Adjoints<Real>& adjoints_of(ValueId id) {
    Adjoints<Real>& own = adjoints_[index_of(id)];
    own.resize(graph_.type(id).size());
    return own;
  }

  void add(const Adjoints<Real>& from, ValueId id) {
    const DType dtype = graph_.type(id).dtype;
    const Precision precision(forward_.setting().contract, dtype, dtype);
    Adjoints<Real>& to = adjoints_of(id);
    for (size_t i = 0; i < from.size(); ++i)
      chain_.pass(from[i], Slope<Real>::unit(), to[i], precision);
  }

  void run(const ValueIds& roots) {
    const std::vector<bool> needed = needed_for(graph_, roots);
    for (size_t position = graph_.nodes().size(); position-- > 0;) {
      const Node& node = graph_.nodes()[position];
      if (needed[index_of(node.results.front())] && has_varying_operand(node)) pull_back(node);
      for (const ValueId id : node.results) adjoints_[index_of(id)] = {};
    }
  }

 private:
  bool varies(ValueId id) const { return id != kOmitted && varies_[index_of(id)]; }

  bool has_varying_operand(const Node& node) const {
    return !stops_gradient(node) &&
           std::ranges::any_of(node.operands, [&](ValueId id) { return varies(id); });
  }

  void pull_back(const Node& node) {
    const Call call = graph_.call(node);
    const Task<Real> task = forward_.task_for(node, call);
    Pullback<Real> own{task, *forward_.value(node.results.front()), {}, {}, chain_};
    for (const ValueId id : node.results)
      own.from.push_back(varies(id) ? &adjoints_of(id) : &adjoints_[index_of(id)]);
    for (const ValueId id : node.operands)
      own.to.push_back(varies(id) ? &adjoints_of(id) : nullptr);

    if (may_spread_nan(own)) return own.give_up();
    const OpDef& def = node.op.def();
    if (def.is_composite() && !pullbacks<Real>().has_row(def)) return through_expansion(node, own);
    if (def.primitive && task.result.size() == 0) return;
    pullbacks<Real>().at(def)(own);
  }

  /// A library's backward kernel may multiply elements that don't meet by zero, and may use the
  /// result where the expansion doesn't.
  static bool may_spread_nan(const Pullback<Real>& node) {
    const OpDef& op = node.task.op().def();
    if (op.family != Family::Window && op.id != Op::Resize) {
      const bool has_kernel = op.family == Family::Normalising || op.family == Family::Reducing;
      return has_kernel && op.is_listed() && node.result.has_specials();
    }
    return node.result.has_specials() ||
           std::ranges::any_of(*node.from.front(), &Adjoint<Real>::is_unknown) ||
           std::ranges::any_of(node.task.operands, [](const Enclosed<Real>* operand) {
             return operand != nullptr && operand->has_specials();
           });
  }

  void through_expansion(const Node& node, const Pullback<Real>& own) {
    const Graph expansion = expansion_of(graph_, node);
    Interpreter<Real> inside(expansion, forward_.setting());
    ValueIds outer;
    ValueIds varying;
    auto parameter = expansion.inputs().begin();
    for (const ValueId id : node.operands) {
      if (id == kOmitted) continue;
      if (varies(id)) {
        outer.push_back(id);
        varying.push_back(*parameter);
      }
      inside.bind(*parameter++, forward_.value(id));
    }
    for (const Node& part : expansion.nodes()) {
      inside.run(part);
      if (node.op.def().family == Family::Normalising)
        save_statistic(inside, part, own.task.call.dtype());
    }

    slopes_from_result(own, adjoints_[index_of(node.results.front())]);
    Backward backward(inside, chain_, varying);
    for (size_t i = 0; i < node.results.size(); ++i) {
      if (!own.from[i]->empty()) backward.add(*own.from[i], expansion.outputs()[i]);
    }
    backward.run(expansion.outputs());
    for (size_t i = 0; i < outer.size(); ++i) add(backward.adjoints_of(varying[i]), outer[i]);
  }

  /// Libraries recover some slopes from the rounded result y: y(1 - y) for a sigmoid, y + alpha
  /// for an exponential unit, and exp(x - y) or exp(y) after a logarithm.
  void slopes_from_result(const Pullback<Real>& node, Adjoints<Real>& from) {
    const Op op = node.task.op().id();
    const DType dtype = node.task.result.dtype;
    const std::vector<Float<Real>>& y = node.result.floats;
    if (op == Op::LogSoftmax || op == Op::ReduceLogSumExp) {
      double worst = 0;
      for (const Float<Real>& element : y) worst = std::max(worst, spread_of(element, dtype));
      for (Adjoint<Real>& adjoint : from) adjoint.error += worst;
    }
    if (!is_among(op, {Op::Sigmoid, Op::Elu, Op::Selu, Op::Softplus})) return;
    const Precision precision(node.task.contract(), dtype, dtype);
    for (size_t i = 0; i < y.size(); ++i) {
      const double slack = y[i].specials.any() ? kInfinity : spread_of(y[i], dtype);
      chain_.pass(from[i], {{0, {-slack, slack}, {}}, 1}, (*node.to[0])[i], precision);
    }
  }

  Interpreter<Real>& forward_;
  const Graph& graph_;
  Chain<Real>& chain_;
  /// By id: whether it is a float that depends on what is differentiated by.
  std::vector<bool> varies_;
  std::vector<Adjoints<Real>> adjoints_;
};

}  // namespace

template <class Real>
std::vector<Enclosed<Real>> gradients(Interpreter<Real>& forward, const Node& node) {
  const GradientOperands operands(node);
  Chain<Real> chain(forward.setting().contract);
  Backward<Real> backward(forward, chain, operands.inputs);
  for (size_t i = 0; i < operands.values.size(); ++i) {
    const std::vector<Float<Real>>& seed = forward.value(operands.seeds[i])->floats;
    Adjoints<Real> seeds;
    fill_with(seeds, std::ssize(seed), [&](int64_t k) { return Adjoint<Real>::seed(seed[k]); });
    backward.add(seeds, operands.values[i]);
  }
  backward.run(operands.values);

  std::vector<Enclosed<Real>> results;
  for (const ValueId id : operands.inputs) {
    const TensorType& type = forward.graph().type(id);
    const Adjoints<Real>& adjoints = backward.adjoints_of(id);
    results.push_back(
        generated<Real>(type, [&](int64_t i) { return chain.enclosure(adjoints[i], type.dtype); }));
  }
  return results;
}

template std::vector<Enclosed<double>> gradients(Interpreter<double>&, const Node&);
template std::vector<Enclosed<Precise>> gradients(Interpreter<Precise>&, const Node&);

}  // namespace tgauge::reference
