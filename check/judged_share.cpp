#include "check/judged_share.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "check/comparison.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

/// For each value: whether it comes from a node that turned a NaN into an integer or a truth value,
/// after which nothing shows where the NaN went.
std::vector<bool> after_absorbed_nan(const Graph& graph, const Contract& contract) {
  std::vector<Tensor> values;
  const auto holds_nan = [&](ValueId id) {
    if (!is_float(graph.type(id).dtype)) return false;
    if (values.empty()) values = values_node_by_node(graph, contract);
    return std::ranges::any_of(values[index_of(id)].reals(),
                               [](double x) { return std::isnan(x); });
  };
  std::vector<bool> reached(graph.values().size());
  for (const Node& node : graph.nodes()) {
    const bool absorbs = !is_float(graph.type(node.results.front()).dtype);
    const bool is_reached = std::ranges::any_of(node.operands, [&](ValueId id) {
      return id != kOmitted && (reached[index_of(id)] || (absorbs && holds_nan(id)));
    });
    for (const ValueId id : node.results) reached[index_of(id)] = is_reached;
  }
  return reached;
}

/// ONNX permits any mask from an early Dropout, so there is nothing to judge.
bool is_free(const Graph& graph, ValueId id) {
  const Node* node = graph.producer(id, Op::Unspecified);
  return node != nullptr && node->op.choice("of") == "Dropout";
}

int64_t decided_in(const Outcome& outcome, const Expectations& expected, size_t output) {
  int64_t count = expected[output].count_decided();
  if (!outcome.estimate) return count;
  for (const OutputEstimate& own : outcome.estimate->outputs) {
    if (own.output == output) count = std::max(count, own.decided_elements);
  }
  return count;
}

Outcome undecided(Outcome outcome, const std::string& reason) {
  outcome.verdict = Verdict::Undecided;
  outcome.message = outcome.message.empty() ? reason : reason + "\n" + outcome.message;
  return outcome;
}

}  // namespace

std::vector<int64_t> decided_by_non_finite(const Graph& graph, const Contract& contract,
                                           const Expectations& expected) {
  std::vector<int64_t> counts(expected.size());
  if (std::ranges::none_of(expected, &Expectation::involves_specials)) return counts;
  const std::vector<bool> is_spoilt = after_absorbed_nan(graph, contract);
  for (size_t output = 0; output < expected.size(); ++output) {
    const Expectation& own = expected[output];
    const bool whole = is_spoilt[index_of(graph.outputs()[output])];
    for (int64_t i = 0; i < own.size(); ++i) {
      const bool is_special = !own.floats.empty() && own.floats[i].specials.any();
      counts[output] += (whole || is_special) && own.is_decided(i) ? 1 : 0;
    }
  }
  return counts;
}

std::string non_finite_notice(int64_t count) {
  return fmt::format(
      "on the generated inputs, NaN or an infinity decides {}; give real ones with --inputs "
      "FILE.npz",
      counted(count, "output element"));
}

Outcome with_each_output_judged(Outcome outcome, const Case& test_case, const Contract& contract,
                                const Expectations& expected, const PassTerms& terms) {
  if (outcome.verdict != Verdict::Pass) return outcome;
  const Graph& graph = test_case.graph;
  const std::vector<int64_t> worthless = terms.has_generated_inputs
                                             ? decided_by_non_finite(graph, contract, expected)
                                             : std::vector<int64_t>(expected.size());
  if (const int64_t count = std::reduce(worthless.begin(), worthless.end()); count > 0) {
    outcome.decided_elements -= count;
    if (outcome.decided_elements == 0) outcome.verdict = Verdict::Undecided;
    outcome.message = non_finite_notice(count);
  }
  // A generated case shows many of its inner values as outputs, and no one of them matters most.
  if (test_case.origin || expected.size() == 1 || outcome.verdict != Verdict::Pass) return outcome;
  for (size_t i = 0; i < expected.size(); ++i) {
    const int64_t judged = decided_in(outcome, expected, i) - worthless[i];
    if (static_cast<double>(judged) >=
            terms.least_share * static_cast<double>(expected[i].size()) ||
        is_free(graph, graph.outputs()[i]))
      continue;
    return undecided(std::move(outcome),
                     fmt::format("only {} of the {} of {} could be judged, and --min-decided is {}",
                                 judged, counted(expected[i].size(), "element"),
                                 element_name(graph, i, {}), terms.least_share));
  }
  return outcome;
}

Outcome held_to(double least_share, Outcome outcome) {
  if (outcome.verdict != Verdict::Pass) return outcome;
  std::string reason;
  if (outcome.decided() < least_share) {
    reason = fmt::format("only {} of {} could be judged, and --min-decided is {}",
                         outcome.decided_elements, counted(outcome.elements, "output element"),
                         least_share);
  } else if (!outcome.baseline_failure.empty() && outcome.decided() < 1) {
    reason = fmt::format("{} could only be compared with the baseline",
                         counted(outcome.elements - outcome.decided_elements, "output element"));
  }
  return reason.empty() ? outcome : undecided(std::move(outcome), reason);
}

}  // namespace tgauge
