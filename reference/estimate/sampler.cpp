#include "reference/estimate/sampler.h"

#include <algorithm>
#include <cmath>

#include "reference/dense/views.h"
#include "reference/estimate/backward.h"
#include "reference/estimate/kernels.h"
#include "reference/forms/forms.h"
#include "reference/lifetimes.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

const NoisyKernels& noisy_kernels() {
  static const NoisyKernels table{noisy_elementwise(), noisy_movement(), noisy_sums()};
  return table;
}

using Samples = std::vector<Sample>;

/// Whether no element is NaN, or so large that a product of two overflows. A half has too little
/// room for that, and models mask with large negative numbers.
bool is_tame(const Array& values, DType dtype) {
  if (!is_float(dtype)) return true;
  const double most = float_format(dtype).max_finite;
  const double large = dtype == DType::F16 ? most / 2 : std::sqrt(most);
  return every(values, [=](double x) { return x < large; });
}

}  // namespace

/// One run of a graph, or of a part that stands for one of its nodes.
class Sampler::Evaluation {
 public:
  /// `place` tells this part from all others, and is the same in every run.
  Evaluation(Sampler& sampler, const Graph& graph, const Contract& contract, uint64_t place)
      : sampler_(sampler),
        graph_(graph),
        contract_(contract),
        place_(place),
        values_(graph.values().size()) {}

  Samples run(const Noise& noise, const SampleRequest* request = nullptr) {
    const Lifetimes lifetimes(graph_, contract_, Lifetimes::Gradients::Recompute);
    for (size_t position = 0; position < graph_.nodes().size(); ++position) {
      const Node& node = graph_.nodes()[position];
      const bool is_noisy =
          request == nullptr || request->noisy_nodes.empty() || request->noisy_nodes[position];
      const Noise own = is_noisy ? noise.branch(position) : noise.silenced();
      const uint64_t place = mixed(place_, position);
      Samples results;
      try {
        results = evaluate(node, own, place);
        values_[index_of(node.results.front())] = results.front();
        take_any_form(lifetimes.forms[position], own, place, results.front());
      } catch (const Undefined& cause) {
        if (request == nullptr) throw;
        throw located(cause, graph_, position);
      }
      if (request != nullptr && request->after_node) request->after_node(position, results);
      for (size_t i = 0; i < results.size(); ++i)
        values_[index_of(node.results[i])] = std::move(results[i]);
      for (const ValueId id : lifetimes.expiring[position]) values_[index_of(id)] = {};
    }
    Samples outputs;
    for (const ValueId id : graph_.outputs()) outputs.push_back(value(id));
    return outputs;
  }

 private:
  const Sample& value(ValueId id) {
    Sample& known = values_[index_of(id)];
    if (!known.values) known.values = Array(graph_.data(id));
    return known;
  }

  Samples run_part(const Graph& part, const ValueIds& operands, const Contract& contract,
                   const Noise& noise, uint64_t place) {
    Evaluation inner(sampler_, part, contract, place);
    auto input = part.inputs().begin();
    for (const ValueId id : operands) {
      if (id != kOmitted) inner.values_[index_of(*input++)] = value(id);
    }
    return inner.run(noise);
  }

  Samples evaluate(const Node& node, const Noise& noise, uint64_t place) {
    if (node.op.is(Op::Gradient)) {
      // No contract says where the sums of a backward pass are kept.
      Contract backward = contract_;
      backward.halves_accumulate_in_f32 = false;
      return run_part(backward_graph(graph_, node), {}, backward, noise, place);
    }

    const Call call = graph_.call(node);
    std::optional<double>& note = sampler_.notes_[place];
    NoisyTask task{call, {}, graph_.type(node.results.front()), contract_, noise, note};
    History brought;
    bool fits = true;
    for (const ValueId id : node.operands) {
      const Sample operand = id == kOmitted ? Sample() : value(id);
      fits = fits && (id == kOmitted || fits_doubles(operand.values, graph_.type(id).dtype));
      brought |= operand.history;
      task.operands.push_back(operand.values);
    }

    std::vector<Array> arrays = arrays_for(node, task, fits, place);
    // The decisions inside an activation, such as where LeakyRelu bends, make no jump.
    if (node.op.def().family == Family::Activation)
      task.history = {.is_wild = task.history.is_wild};
    brought |= task.history;
    const bool computes = !only_moves(call) && !node.op.def().is_composite();
    if (!noise && computes && !brought.is_wild)
      brought.is_wild = !is_tame(arrays.front(), task.result.dtype);
    Samples results;
    for (Array& values : arrays) results.push_back({std::move(values), brought});
    return results;
  }

  std::vector<Array> arrays_for(const Node& node, NoisyTask& task, bool fits, uint64_t place) {
    const OpDef& def = node.op.def();
    if (def.opaque)
      return {task.operands.begin(), task.operands.begin() + std::ssize(node.results)};
    if (!fits) return by_definition(task, node.results.size());
    if (only_moves(task.call)) return {moved(task.call, task.operands, task.result.shape)};
    if (const NoisyKernel* kernel = noisy_kernels().find(def)) {
      if (std::optional<Array> result = (*kernel)(task)) return {std::move(*result)};
    } else if (def.is_composite() &&
               (is_float(task.call.dtype()) || def.overflow != Overflow::Undefined)) {
      return expanded(node, task, place);
    }
    return by_definition(task, node.results.size());
  }

  std::vector<Array> expanded(const Node& node, NoisyTask& task, uint64_t place) {
    // No compiler takes a logit apart before it subtracts the largest, which may be a mask.
    const Contract own =
        node.op.is(Op::BelowMax) ? contract_.without(Term::Reassociation) : contract_;
    Samples parts = run_part(expansion_of(graph_, node), node.operands, own, task.noise, place);
    parts.resize(node.results.size());
    std::vector<Array> results;
    for (Sample& part : parts) {
      task.history |= part.history;
      results.push_back(std::move(part.values));
    }
    results.front() = with_composite_noise(task, std::move(results.front()));
    return results;
  }

  /// The node's own result and its other forms take turns.
  void take_any_form(const std::vector<Formula>& forms, const Noise& noise, uint64_t place,
                     Sample& result) {
    result.history |= {.may_jump = !forms.empty()};
    const size_t number = (noise.turn() + (place >> 32U)) % (forms.size() + 1);
    if (!noise.is_lifelike() || number == forms.size()) return;
    const Formula& form = forms[number];
    result =
        run_part(graph_of(form, graph_, result.values.shape()), form.operands,
                 contract_within(form, contract_), noise.branch(~number), mixed(place, ~number))
            .front();
  }

  Sampler& sampler_;
  const Graph& graph_;
  const Contract& contract_;
  uint64_t place_;
  Samples values_;
};

std::vector<Sample> Sampler::run(const SampleRequest& request) {
  return Evaluation(*this, graph_, contract_, 0).run({request.variation, contract_}, &request);
}

}  // namespace tgauge::reference
