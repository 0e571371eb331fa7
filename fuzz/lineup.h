#pragma once

#include <deque>

#include "check/checker.h"
#include "corpus/finding.h"
#include "fuzz/generator/generator.h"

namespace tgauge {

/// One of a campaign's targets.
struct Contender {
  CheckerOptions checker;
  Subject subject;
};

/// What cases are drawn from, when each goes to several targets. Most stay within what all the
/// targets support. The others use all that one of them has, so that no op goes untested.
class Lineup {
 public:
  /// Each policy has its target's contract and gaps.
  explicit Lineup(std::vector<Policy> own);

  const Policy& policy_of(size_t target) const { return own_[target]; }
  /// What case `index` is generated under.
  const Policy& policy_for(uint64_t index) const;

 private:
  std::vector<Policy> own_;
  std::vector<Policy> shared_;
};

/// One generated case, and its enclosures under each contract that they are asked for.
class Round {
 public:
  Round(const Lineup& lineup, uint64_t seed, uint64_t index);

  /// With the policy's contract, and a schedule for this target.
  Case case_for(const Compiler& compiler, const std::string& name, const Policy& policy) const;
  /// Throws `Undefined` if a contract that it wasn't generated under leaves it without a result.
  const Expectations& expected(const Contract& contract);
  int64_t reference_runs() const { return std::ssize(expected_); }

 private:
  Case subject_;
  std::deque<std::pair<Contract, Expectations>> expected_;
};

/// `profile` less `gaps`, unless that leaves nothing to generate. The cases' own verdicts then say
/// what is wrong.
Profile without_gaps(const Profile& profile, std::shared_ptr<const Gaps> gaps);

}  // namespace tgauge
