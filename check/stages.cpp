#include "check/stages.h"

#include "check/comparison.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"

namespace tgauge {

Outcome check_stages(Checker& checker, const Case& test_case, const PassTerms& terms) {
  const std::vector<StageParts>& stages = checker.capabilities().stages;
  invariant(!stages.empty(), "the target has no stages");
  Expectations expected;
  try {
    expected = expectations_for(test_case.graph, checker.contract_for(test_case));
  } catch (const Undefined&) {
    return checker.check(test_case);
  }

  Outcome outcome;
  std::vector<StageVerdict> verdicts;
  for (const auto& [stage, parts, lacks_gradients] : stages) {
    const bool is_forward_only = lacks_gradients && gradient_node(test_case.graph) != nullptr;
    outcome = checker.check(
        is_forward_only ? test_case.with_graph(forward_part(test_case.graph)) : test_case,
        {.expected = is_forward_only ? nullptr : &expected, .ask_baseline = false, .only = &parts});
    verdicts.push_back({stage, outcome.verdict});
    if (is_finding(outcome.verdict)) break;
  }
  outcome.stages = std::move(verdicts);
  return with_each_output_judged(std::move(outcome), test_case, checker.contract_for(test_case),
                                 expected, terms);
}

}  // namespace tgauge
