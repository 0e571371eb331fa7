#include "fuzz/target_policies.h"

#include <algorithm>

#include "fuzz/generator/choices.h"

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

TargetPolicies::TargetPolicies(std::vector<Policy> own) : own_(std::move(own)), shared_(own_) {
  const std::shared_ptr<const Gaps> gaps = gaps_of_any(own_);
  for (Policy& policy : shared_) {
    policy.profile = without_gaps(policy.profile, gaps);
    policy.fused_ops = std::ranges::all_of(own_, &Policy::fused_ops);
    policy.narrow_dtypes = std::ranges::all_of(own_, &Policy::narrow_dtypes);
  }
}

const Policy& TargetPolicies::for_case(uint64_t index) const {
  // The index itself won't do, since its remainders pick the shard and the steered cases.
  Random random(~index);
  const size_t leader = random.below(std::ssize(own_));
  return random.below(kOwnOneIn) == 0 ? own_[leader] : shared_[leader];
}

}  // namespace tgauge
