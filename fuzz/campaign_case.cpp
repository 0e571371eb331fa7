#include "fuzz/campaign_case.h"

#include "check/runs.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"
#include "fuzz/mutation/mutator.h"

namespace tgauge {

CampaignCase::CampaignCase(const Policy& policy, uint64_t seed, uint64_t index,
                           const Case* parent) {
  Choices choose(seed, index);
  Generated generated =
      parent != nullptr ? mutation::mutate(policy, *parent, choose) : generate(policy, seed, index);
  case_ = std::move(generated.test_case);
  case_.origin = {seed, index, std::string(product_version())};
  expected_.emplace_back(policy.contract, std::move(generated.expected));
}

Case CampaignCase::for_target(const Compiler& compiler, const std::string& name,
                              const Policy& policy) const {
  Case test_case = case_;
  test_case.contract = policy.contract;
  Origin& origin = *test_case.origin;
  origin.target = name;
  compiler.draw_schedule(test_case.schedule, Random(origin.seed).next() ^ origin.index);
  if (const auto processor = compiler.capabilities().takes_steps)
    propose_steps(test_case, policy, *processor);
  return test_case;
}

const Expectations& CampaignCase::expected(const Contract& contract) {
  for (const auto& [judged_by, enclosures] : expected_) {
    if (judged_by == contract) return enclosures;
  }
  return expected_.emplace_back(contract, fast_expectations(case_.graph, contract)).second;
}

std::vector<models::ModelRun> dynamic_variant(const Case& test_case, const Policy& policy) {
  Choices choose(~test_case.origin->seed, test_case.origin->index);
  // Each run is traced, and its conditions are evaluated in arbitrary precision.
  constexpr double kMostWork = 20'000;
  const auto nodes = static_cast<double>(test_case.graph.nodes().size());
  if (policy.model_features.empty() ||
      !choose.chance(policy.model_chance * std::min(1.0, 10 / nodes)) ||
      estimated_work(test_case.graph) > kMostWork)
    return {};
  return models::dynamic_runs(test_case, policy, choose);
}

std::pair<models::ModelRun, Outcome> check_in_turn(Checker& checker,
                                                   std::vector<models::ModelRun> runs) {
  const std::chrono::milliseconds limit = checker.utmost_patience();
  CompiledOnce compiled(checker, limit);
  Outcome outcome;
  size_t number = 0;
  for (;; ++number) {
    const auto& [test_case, expected] = runs[number];
    outcome = checker.check(
        test_case,
        {.expected = &expected, .executable = compiled.for_run(test_case), .time_limit = limit});
    if ((outcome.verdict != Verdict::Pass && outcome.verdict != Verdict::Undecided) ||
        number + 1 == runs.size())
      break;
  }
  models::ModelRun& last = runs[number];
  if (!is_finding(outcome.verdict)) return {std::move(last), std::move(outcome)};
  Case plain = last.test_case.with_graph(last.test_case.graph);
  Outcome as_plain = checker.check(plain, {.expected = &last.expected, .time_limit = limit});
  if (!is_finding(as_plain.verdict)) return {std::move(last), std::move(outcome)};
  return {models::ModelRun{std::move(plain), std::move(last.expected)}, std::move(as_plain)};
}

}  // namespace tgauge
