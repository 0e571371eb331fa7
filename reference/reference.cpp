#include "reference/reference.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/graph/builder.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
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

Undefined located(const Undefined& cause, const Graph& graph, size_t position) {
  const Node& node = graph.nodes()[position];
  return {fmt::format("{} {} undefined on these inputs: {}",
                      describe_node(position, node.op.name(), node.name),
                      cause.certain ? "is" : "may be", cause.what()),
          cause.certain};
}

/// Notes for a node's results whether a NaN or an infinity may occur in them or on the way to them.
template <class Real>
void note_specials(Interpreter<Real>& interpreter, const Graph& graph, const Node& node,
                   std::vector<bool>& special) {
  special.resize(graph.values().size());
  const bool brought = std::ranges::any_of(node.operands, [&](ValueId id) {
    if (id == kOmitted) return false;
    return graph.producer(id) != nullptr ? special[index_of(id)]
                                         : interpreter.value(id)->has_specials();
  });
  for (const ValueId id : node.results)
    special[index_of(id)] = brought || interpreter.value(id)->has_specials();
}

template <class Real>
Expectations evaluate(Interpreter<Real>& interpreter, const Graph& graph,
                      const std::function<void(const Node&)>& after = {}) {
  std::vector<bool> special(graph.values().size());
  size_t finished = 0;
  try {
    interpreter.run_all([&](const Node& node) {
      note_specials(interpreter, graph, node, special);
      ++finished;
      if (after) after(node);
    });
  } catch (const Undefined& cause) {
    throw located(cause, graph, finished);
  }
  const std::vector<bool> unknown = after_opaque(graph);
  Expectations expectations;
  for (const ValueId id : graph.outputs()) {
    expectations.push_back(expectation_of(*interpreter.value(id)));
    if (special[index_of(id)]) expectations.back().involves_specials = true;
    if (unknown[index_of(id)]) expectations.back().allow_anything();
  }
  return expectations;
}

}  // namespace

Expectations fast_expectations(const Graph& graph, const Contract& contract) {
  Interpreter<double> interpreter(graph, {contract});
  return evaluate(interpreter, graph);
}

std::optional<Expectations> narrow_expectations(const Graph& graph, const Contract& contract) {
  struct TooWide : std::exception {};
  constexpr int64_t kHopelessOneIn = 20;
  Interpreter<double> interpreter(graph, {contract});
  try {
    return evaluate(interpreter, graph, [&](const Node& node) {
      const Expectation result = expectation_of(*interpreter.value(node.results.front()));
      if (result.count_decided() < result.size() / kHopelessOneIn) throw TooWide();
    });
  } catch (const TooWide&) {
    return std::nullopt;
  }
}

std::vector<Tensor> values_node_by_node(const Graph& graph, const Contract& contract) {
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
