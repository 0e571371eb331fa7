#include "fuzz/lineup.h"

#include <algorithm>

#include "fuzz/generator/steps.h"

namespace tgauge {
namespace {

constexpr uint64_t kOwnOneIn = 4;

std::shared_ptr<const Gaps> gaps_of_any(const std::vector<Policy>& policies) {
  std::shared_ptr<Gaps> all;
  for (const Policy& policy : policies) {
    const std::shared_ptr<const Gaps>& gaps = policy.profile.gaps;
    if (gaps == nullptr) continue;
    if (all == nullptr) all = std::make_shared<Gaps>();
    all->newest_opset = std::min(all->newest_opset, gaps->newest_opset);
    for (const auto& [op, lacked] : gaps->ops) {
      OpGaps& sum = all->ops[op];
      sum.dtypes = sum.dtypes | lacked.dtypes;
      sum.traits.insert(lacked.traits.begin(), lacked.traits.end());
    }
  }
  return all;
}

}  // namespace

Profile without_gaps(const Profile& profile, std::shared_ptr<const Gaps> gaps) {
  Profile narrowed = profile;
  narrowed.gaps = std::move(gaps);
  const auto is_left = [&](const OpDef* op) { return !narrowed.dtypes_of(*op).empty(); };
  return std::ranges::any_of(all_ops(), is_left) ? narrowed : profile;
}

Lineup::Lineup(std::vector<Policy> own) : own_(std::move(own)), shared_(own_) {
  const std::shared_ptr<const Gaps> gaps = gaps_of_any(own_);
  for (Policy& policy : shared_) policy.profile = without_gaps(policy.profile, gaps);
}

const Policy& Lineup::policy_for(uint64_t index) const {
  // Not the index itself, whose remainders pick the shard and the steered cases.
  Random random(~index);
  const size_t leader = random.below(std::ssize(own_));
  return random.below(kOwnOneIn) == 0 ? own_[leader] : shared_[leader];
}

Round::Round(const Lineup& lineup, uint64_t seed, uint64_t index) {
  const Policy& policy = lineup.policy_for(index);
  Generated generated = generate(policy, seed, index);
  subject_ = std::move(generated.subject);
  expected_.emplace_back(policy.contract, std::move(generated.expected));
}

Case Round::case_for(const Compiler& compiler, const std::string& name,
                     const Policy& policy) const {
  Case subject = subject_;
  subject.contract = policy.contract;
  Origin& origin = *subject.origin;
  origin.target = name;
  compiler.draw_schedule(subject.schedule, Random(origin.seed).next() ^ origin.index);
  if (const auto processor = compiler.capabilities().takes_steps)
    propose_steps(subject, policy, *processor);
  return subject;
}

const Expectations& Round::expected(const Contract& contract) {
  for (const auto& [judged_by, enclosures] : expected_) {
    if (judged_by == contract) return enclosures;
  }
  return expected_.emplace_back(contract, fast_expectations(subject_.graph, contract)).second;
}

}  // namespace tgauge
