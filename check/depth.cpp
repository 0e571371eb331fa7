#include "check/depth.h"

#include <algorithm>
#include <set>

#include "ir/base/error.h"
#include "ir/graph/layers.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/part.h"
#include "reference/estimate/estimate.h"

namespace tgauge {
namespace {

constexpr size_t kMostProbes = 32;
constexpr int kRuns = 4;

/// In each stretch of the program, the value with the most users, which a fusion is least likely to
/// swallow. The outputs come first.
ValueIds values_to_show(const Graph& graph, const Outcome& outcome) {
  std::set<std::string> inside;
  std::set<std::string> ends;
  if (outcome.part) {
    const Graph& part = outcome.part->test_case->graph;
    for (const Value& value : part.values())
      (value.role == Role::Result ? inside : ends).insert(value.name);
    for (const ValueId id : part.outputs()) ends.insert(part.value(id).name);
  }
  const std::vector<std::string> names = value_names(graph);
  const std::vector<bool> is_weight = foldable_values(graph);
  const std::vector<bool> is_trusted = after_opaque(graph);
  const std::vector<int> uses = use_counts(graph);
  const auto merit = [&](ValueId id) {
    return std::pair(uses[index_of(id)], -graph.type(id).size());
  };

  ValueIds shown = graph.outputs();
  ValueIds best(kMostProbes, kOmitted);
  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    const ValueId id = graph.nodes()[position].results.front();
    const size_t index = index_of(id);
    if (!is_float(graph.type(id).dtype) || is_weight[index] || is_trusted[index]) continue;
    ValueId& rival = best[position * kMostProbes / graph.nodes().size()];
    if (ends.contains(names[index])) {
      best.push_back(id);
    } else if (!inside.contains(names[index]) && (rival == kOmitted || merit(id) >= merit(rival))) {
      rival = id;
    }
  }
  for (const ValueId id : best) {
    if (id != kOmitted && std::ranges::count(shown, id) == 0) shown.push_back(id);
  }
  return shown;
}

/// As many of the outputs as the compiler gives. A recorded answer has only the program's own, and
/// so has one that may hinge on earlier runs.
Answer answer_for(Checker& checker, const Case& whole, const Graph& probed,
                  const Outcome& outcome) {
  const bool can_probe =
      checker.capabilities().compiles &&
      (whole.earlier_runs.empty() || outcome.part || !is_finding(outcome.verdict));
  const Case sent = can_probe ? cut_from(whole, probed) : whole;
  RunResult result = checker.compiler().run_in_turn(sent, {checker.contract_for(whole)}).result;
  auto* answer = std::get_if<Answer>(&result);
  return answer != nullptr && !wrong_types(sent.graph, *answer) ? std::move(*answer) : Answer();
}

}  // namespace

DepthProfile error_by_depth(Checker& checker, const Case& test_case, const Outcome& outcome,
                            const ShowProgress& on_progress) {
  if (test_case.torch != nullptr) return {};  // Its inner values can't be made outputs.
  const Graph& graph = test_case.graph;
  const ValueIds shown = values_to_show(graph, outcome);
  const Graph probed = cone_of(graph, shown, UnusedInputs::Keep);
  const Answer answer = answer_for(checker, test_case, probed, outcome);
  const std::vector<bool> is_trusted = after_opaque(graph);
  DepthProfile profile;
  try {
    RoundingEstimate estimate(probed, checker.contract_for(test_case));
    while (estimate.runs() < kRuns) {
      if (on_progress) on_progress("drawing", (estimate.runs() + 1.0) / (kRuns + 1));
      estimate.add_run();
    }
    for (size_t i = 0; i < shown.size(); ++i) {
      if (graph.producer(shown[i]) == nullptr || is_trusted[index_of(shown[i])]) continue;
      const reference::Spread& spread = estimate.spread(i);
      const bool is_answered = i < answer.size();
      const OutputEstimate own =
          spread.measure(is_answered ? reference::Array(answer[i]) : spread.exact()).summary;
      // A mask has neither, and would only stretch the picture.
      if (own.error == 0 && own.spread < kF64Format.unit_roundoff / 8) continue;
      const size_t position = index_of(graph.value(shown[i]).producer);
      profile.push_back({position, describe_node(graph, position), own.spread,
                         is_answered ? std::optional(own.error) : std::nullopt, own.excess});
    }
  } catch (const Undefined&) {
    return {};
  } catch (const UnsupportedError&) {
    return {};
  }
  std::ranges::sort(profile, {}, &DepthPoint::position);
  return profile;
}

}  // namespace tgauge
