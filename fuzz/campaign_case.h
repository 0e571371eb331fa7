#pragma once

#include <deque>

#include "check/checker.h"
#include "fuzz/generator/policy.h"
#include "fuzz/models/models.h"
#include "reference/reference.h"
#include "targets/compiler.h"

namespace tgauge {

/// One generated case, which all of a campaign's targets get. It keeps its enclosures under each
/// contract, so the reference runs once for targets that share one.
class CampaignCase {
 public:
  /// With a `parent`, it is a mutant of that.
  CampaignCase(const Policy& policy, uint64_t seed, uint64_t index, const Case* parent = nullptr);

  /// Returns the case with the policy's contract, and with a schedule for this compiler.
  Case for_target(const Compiler& compiler, const std::string& name, const Policy& policy) const;
  /// Throws `Undefined` if the case has no result under a contract that it wasn't generated for.
  const Expectations& expected(const Contract& contract);
  int64_t reference_runs() const { return std::ssize(expected_); }

 private:
  Case case_;
  std::deque<std::pair<Contract, Expectations>> expected_;
};

/// The runs of the dynamic model that a target's case becomes. Empty for most cases.
std::vector<models::ModelRun> dynamic_variant(const Case& test_case, const Policy& policy);

/// Checks the runs in order on one executable. Gives the first that fails, or else the last. A run
/// that fails as a plain graph too is given as that.
std::pair<models::ModelRun, Outcome> check_in_turn(Checker& checker,
                                                   std::vector<models::ModelRun> runs);

}  // namespace tgauge
