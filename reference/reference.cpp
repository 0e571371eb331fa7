#include "reference/reference.h"

#include <algorithm>

#include "ir/graph/builder.h"
#include "ir/graph/gradient.h"
#include "ir/graph/rewriter.h"
#include "reference/estimate/sampler.h"
#include "reference/interpreter.h"

namespace tgauge {
namespace {

using reference::Enclosed;
using reference::Float;
using reference::Interpreter;
using reference::Precise;
using reference::Toward;

/// An answer is a value of its dtype, so only those count.
template <class Real>
Float<double> as_answer(const Float<Real>& x, const FloatFormat& format) {
  const auto inside = x.finite.within(-format.max_finite, format.max_finite);
  Float<double> answer{reference::to_double(x.exact, Toward::Nearest),
                       reference::Interval<double>::none(), x.specials};
  if (inside.empty()) return answer;
  const double lo =
      reference::to_double(reference::round_to(inside.lo, format, Toward::Up), Toward::Up);
  const double hi =
      reference::to_double(reference::round_to(inside.hi, format, Toward::Down), Toward::Down);
  if (lo <= hi) answer.finite = {lo + 0.0, hi + 0.0};  // never -0
  return answer;
}

template <class Real>
Expectation expectation_of(const Enclosed<Real>& x) {
  Expectation expectation{.type = x.type, .ints = x.ints, .involves_specials = x.has_specials()};
  const FloatFormat format = float_format(x.type.dtype);
  reference::fill_with(expectation.floats, std::ssize(x.floats),
                       [&](int64_t i) { return as_answer(x.floats[i], format); });
  return expectation;
}

/// Notes for a node's results whether a NaN or an infinity may occur in them or on the way to them.
template <class Real>
void note_specials(Interpreter<Real>& interpreter, const Graph& graph, const Node& node,
                   std::vector<bool>& special) {
  special.resize(graph.values().size());
  const bool brought = std::ranges::any_of(node.operands, [&](ValueId id) {
    if (id == kOmitted) return false;
    return graph.producer(id) != nullptr ? special[index_of(id)] : interpreter.has_specials(id);
  });
  for (const ValueId id : node.results)
    special[index_of(id)] = brought || interpreter.has_specials(id);
}

/// Once `is_hopeless` says so of a node, nothing that depends on it is evaluated.
template <class Real>
Expectations evaluate(Interpreter<Real>& interpreter, const Graph& graph,
                      const std::function<bool(const Node&)>& is_hopeless = {}) {
  std::vector<bool> special(graph.values().size());
  std::vector<bool> given_up(graph.values().size());
  const Node* current = nullptr;
  const auto give_up = [&](const Node& node) {
    for (const ValueId id : node.results) given_up[index_of(id)] = true;
  };
  const auto is_wanted = [&](const Node& node) {
    current = &node;
    const bool is_lost = std::ranges::any_of(
        node.operands, [&](ValueId id) { return id != kOmitted && given_up[index_of(id)]; });
    if (is_lost) give_up(node);
    return !is_lost;
  };
  try {
    interpreter.run_all(
        [&](const Node& node) {
          note_specials(interpreter, graph, node, special);
          if (is_hopeless && is_hopeless(node)) give_up(node);
        },
        is_wanted);
  } catch (const Undefined& cause) {
    throw located(cause, graph, current - graph.nodes().data());
  }
  const std::vector<bool> unknown = after_opaque(graph);
  Expectations expectations;
  for (const ValueId id : graph.outputs()) {
    if (given_up[index_of(id)]) {
      expectations.push_back(Expectation::anything(graph.type(id)));
      continue;
    }
    expectations.push_back(expectation_of(*interpreter.value(id)));
    if (special[index_of(id)]) expectations.back().involves_specials = true;
    if (unknown[index_of(id)]) expectations.back().allow_anything();
  }
  return expectations;
}

/// Going by a sample: whether hardly any of the elements are decided.
bool is_too_wide(const Enclosed<double>& x) {
  constexpr int64_t kMostSampled = 1024;
  constexpr int64_t kHopelessOneIn = 20;
  Ints positions(std::min(x.size(), kMostSampled));
  for (int64_t i = 0; i < std::ssize(positions); ++i)
    positions[i] = static_cast<int64_t>(reference::mixed(0, i) % x.size());
  const Expectation sample = expectation_of(x.picked({std::ssize(positions)}, positions));
  return sample.count_decided() < sample.size() / kHopelessOneIn;
}

/// In plain doubles, which at this size is far quicker than enclosing each node.
std::vector<Tensor> large_values_node_by_node(const Graph& graph, const Contract& contract) {
  std::vector<std::optional<Tensor>> results(graph.values().size());
  const auto round = [&](size_t position, std::span<reference::Sample> samples) {
    for (size_t i = 0; const ValueId id : graph.nodes()[position].results) {
      const Tensor& rounded =
          results[index_of(id)].emplace(samples[i].values.rounded(graph.type(id).dtype));
      samples[i++].values = reference::Array(rounded);
    }
  };
  reference::Sampler(graph, contract).run({.after_node = round});
  std::vector<Tensor> values;
  values.reserve(results.size());
  for (const Value& value : graph.values())
    values.push_back(value.data ? *value.data : *results[values.size()]);
  return values;
}

}  // namespace

Expectations fast_expectations(const Graph& graph, const Contract& contract) {
  Interpreter<double> interpreter(graph, {contract});
  return evaluate(interpreter, graph);
}

Expectations plain_expectations(const Graph& graph, const Contract& contract) {
  Interpreter<double> interpreter(graph, {.contract = contract, .large_work = INFINITY});
  return evaluate(interpreter, graph);
}

Expectations narrow_expectations(const Graph& graph, const Contract& contract) {
  Interpreter<double> interpreter(graph, {contract});
  return evaluate(interpreter, graph, [&](const Node& node) {
    const ValueId id = node.results.front();
    return std::ranges::count(graph.outputs(), id) == 0 && !interpreter.stored(id) &&
           is_too_wide(*interpreter.value(id));
  });
}

std::vector<Tensor> values_node_by_node(const Graph& graph, const Contract& contract) {
  if (is_large(graph) && gradient_node(graph) == nullptr)
    return large_values_node_by_node(graph, contract);
  std::vector<Tensor> values;
  values.reserve(graph.values().size());
  for (const Value& value : graph.values()) {
    if (value.role != Role::Result) {
      values.push_back(*value.data);
      continue;
    }
    const Node& node = graph.nodes()[index_of(value.producer)];
    if (&value != &graph.value(node.results.front())) continue;
    if (node.op.def().reads_whole_graph) {
      const Graph cone = cone_of(graph, node.results, UnusedInputs::Drop);
      for (const Expectation& result : fast_expectations(cone, contract))
        values.push_back(result.rounded());
      continue;
    }
    Builder alone;
    ValueIds operands;
    for (const ValueId id : node.operands)
      operands.push_back(id == kOmitted ? id : alone.input(values[index_of(id)]));
    const ValueIds results =
        alone.add(node.op, operands, {std::vector<std::string>(node.results.size())});
    Interpreter<double> interpreter(alone.graph(), {contract});
    try {
      interpreter.run(alone.graph().nodes().front());
    } catch (const Undefined& cause) {
      throw located(cause, graph, index_of(value.producer));
    }
    for (const ValueId id : results)
      values.push_back(expectation_of(*interpreter.value(id)).rounded());
  }
  return values;
}

Expectations precise_expectations(const Graph& graph, const Contract& contract,
                                  PreciseOptions options) {
  const Precise::Scope precision(options.bits);
  Interpreter<Precise> interpreter(graph, {contract});
  Expectations expectations = evaluate(interpreter, graph);
  for (size_t i = 0; i < expectations.size() && options.with_digits; ++i) {
    for (const Float<Precise>& x : interpreter.value(graph.outputs()[i])->floats) {
      expectations[i].digits.push_back(x.exact.text());
    }
  }
  return expectations;
}

std::vector<Tensor> exact_outputs(const Graph& graph) {
  std::vector<Tensor> outputs;
  for (const Expectation& output : precise_expectations(graph, Contract()))
    outputs.push_back(output.rounded());
  return outputs;
}

struct GrowingEvaluation::State {
  const Graph& graph;
  Interpreter<double> interpreter;
  size_t finished = 0;
  std::vector<bool> special;
};

GrowingEvaluation::GrowingEvaluation(const Graph& graph, const Contract& contract)
    : state_(new State{graph, {graph, {contract}}}) {}

GrowingEvaluation::~GrowingEvaluation() = default;

void GrowingEvaluation::catch_up() {
  const std::vector<Node>& nodes = state_->graph.nodes();
  for (; state_->finished < nodes.size(); ++state_->finished) {
    state_->interpreter.run(nodes[state_->finished]);
    note_specials(state_->interpreter, state_->graph, nodes[state_->finished], state_->special);
  }
}

void GrowingEvaluation::fall_back() {
  state_->finished = std::min(state_->finished, state_->graph.nodes().size());
  state_->interpreter.forget_from(state_->graph.values().size());
}

Expectation GrowingEvaluation::expectation(ValueId id) {
  Expectation result = expectation_of(*state_->interpreter.value(id));
  if (state_->graph.producer(id) != nullptr)
    result.involves_specials = state_->special[index_of(id)];
  return result;
}

}  // namespace tgauge
