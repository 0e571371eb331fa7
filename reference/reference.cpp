#include "reference/reference.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/graph/printer.h"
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
  expectation.floats.reserve(x.floats.size());
  const FloatFormat& format = float_format(x.type.dtype);
  for (const Float<Real>& element : x.floats)
    expectation.floats.push_back(as_answer(element, format));
  return expectation;
}

Undefined located(const Undefined& cause, const Graph& graph, size_t position) {
  const Node& node = graph.nodes()[position];
  return {fmt::format("{} {} undefined on these inputs: {}",
                      describe_node(position, node.op.name(), node.name),
                      cause.certain ? "is" : "may be", cause.what()),
          cause.certain};
}

template <class Real>
Expectations evaluate(Interpreter<Real>& interpreter, const Graph& graph) {
  std::vector<bool> special(graph.values().size());
  size_t finished = 0;
  try {
    interpreter.run_all([&](const Node& node) {
      const bool brought = std::ranges::any_of(node.operands, [&](ValueId id) {
        if (id == kOmitted) return false;
        return graph.producer(id) != nullptr ? special[index_of(id)]
                                             : interpreter.value(id)->has_specials();
      });
      for (const ValueId id : node.results)
        special[index_of(id)] = brought || interpreter.value(id)->has_specials();
      ++finished;
    });
  } catch (const Undefined& cause) {
    throw located(cause, graph, finished);
  }
  Expectations expectations;
  for (const ValueId id : graph.outputs()) {
    expectations.push_back(expectation_of(*interpreter.value(id)));
    if (special[index_of(id)]) expectations.back().involves_specials = true;
  }
  return expectations;
}

}  // namespace

Expectations fast_expectations(const Graph& graph, const Contract& contract) {
  Interpreter<double> interpreter(graph, {contract});
  return evaluate(interpreter, graph);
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
};

GrowingEvaluation::GrowingEvaluation(const Graph& graph, const Contract& contract)
    : state_(new State{graph, {graph, {contract}}}) {}

GrowingEvaluation::~GrowingEvaluation() = default;

void GrowingEvaluation::catch_up() {
  const std::vector<Node>& nodes = state_->graph.nodes();
  for (; state_->finished < nodes.size(); ++state_->finished)
    state_->interpreter.run(nodes[state_->finished]);
}

void GrowingEvaluation::fall_back() {
  state_->finished = std::min(state_->finished, state_->graph.nodes().size());
  state_->interpreter.forget_from(state_->graph.values().size());
}

Expectation GrowingEvaluation::expectation(ValueId id) {
  return expectation_of(*state_->interpreter.value(id));
}

}  // namespace tgauge
