#include "fuzz/campaign_case.h"

#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"

namespace tgauge {

CampaignCase::CampaignCase(const Policy& policy, uint64_t seed, uint64_t index) {
  Generated generated = generate(policy, seed, index);
  case_ = std::move(generated.test_case);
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

}  // namespace tgauge
