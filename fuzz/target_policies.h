#pragma once

#include "fuzz/generator/policy.h"

namespace tgauge {

/// The generator's policies for a campaign that runs each case on several targets. Most cases stay
/// within what all the targets support. The others use all that one has, so no op goes untested.
class TargetPolicies {
 public:
  /// Each policy has its target's contract and gaps.
  explicit TargetPolicies(std::vector<Policy> own);

  const Policy& of_target(size_t target) const { return own_[target]; }
  /// The policy under which case `index` is generated.
  const Policy& for_case(uint64_t index) const;

 private:
  std::vector<Policy> own_;
  std::vector<Policy> shared_;
};

/// Returns `profile` less `gaps`. If that leaves nothing to generate, it returns `profile` as it
/// is, and the cases' own verdicts then say what is wrong.
Profile without_gaps(const Profile& profile, std::shared_ptr<const Gaps> gaps);

}  // namespace tgauge
