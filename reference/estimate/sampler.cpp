#include "reference/estimate/sampler.h"

#include <algorithm>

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
        if (own.is_lifelike()) take_any_form(lifetimes.forms[position], own, place, results.front());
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
    if (node.op.is(Op::Gradient))
      return run_part(backward_graph(graph_, node), {}, contract_, noise, place);

    const Call call = graph_.call(node);
    std::optional<double>& note = sampler_.notes_[place];
    NoisyTask task{call, {}, graph_.type(node.results.front()), contract_, noise, note};
    Sample brought;
    bool fits = true;
    for (const ValueId id : node.operands) {
      const Sample operand = id == kOmitted ? Sample() : value(id);
      fits = fits && (id == kOmitted || fits_doubles(operand.values, graph_.type(id).dtype));
      brought = {{}, brought.has_jumped || operand.has_jumped, brought.may_jump || operand.may_jump};
      task.operands.push_back(operand.values);
    }

    Samples results;
    for (Array& values : arrays_for(node, task, fits, place)) {
      // The decisions inside an activation, such as where LeakyRelu bends, make no jump.
      const bool counts = node.op.def().family != Family::Activation;
      results.push_back({std::move(values), brought.has_jumped || (counts && task.has_jumped),
                         brought.may_jump || (counts && task.may_jump)});
    }
    return results;
  }

  std::vector<Array> arrays_for(const Node& node, NoisyTask& task, bool fits, uint64_t place) {
    const OpDef& def = node.op.def();
    if (def.opaque) return {task.operands.begin(), task.operands.begin() + std::ssize(node.results)};
    if (!fits) return by_definition(task, node.results.size());
    if (only_moves(task.call)) return {moved(task.call, task.operands, task.result.shape)};
    if (const NoisyKernel* kernel = noisy_kernels().find(def)) {
      if (std::optional<Array> result = (*kernel)(task)) return {std::move(*result)};
    } else if (def.is_composite() && (is_float(task.call.dtype()) || def.overflow != Overflow::Undefined)) {
      return expanded(node, task, place);
    }
    return by_definition(task, node.results.size());
  }

  std::vector<Array> expanded(const Node& node, NoisyTask& task, uint64_t place) {
    Samples parts =
        run_part(expansion_of(graph_, node), node.operands, contract_, task.noise, place);
    parts.resize(node.results.size());
    std::vector<Array> results;
    for (Sample& part : parts) {
      task.has_jumped = task.has_jumped || part.has_jumped;
      task.may_jump = task.may_jump || part.may_jump;
      results.push_back(std::move(part.values));
    }
    results.front() = with_composite_noise(task, std::move(results.front()));
    return results;
  }

  /// Half of the time, one of the other forms takes the place of the node's own result.
  void take_any_form(const std::vector<Formula>& forms, const Noise& noise, uint64_t place,
                     Sample& result) {
    const double draw = noise.draw(1);
    if (forms.empty() || draw < 0) return;
    const auto number = static_cast<size_t>(draw * static_cast<double>(forms.size()));
    const Formula& form = forms[number];
    result = run_part(graph_of(form, graph_, result.values.shape()), form.operands,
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
