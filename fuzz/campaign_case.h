#pragma once

#include <deque>

#include "fuzz/generator/policy.h"
#include "reference/reference.h"
#include "targets/compiler.h"

namespace tgauge {

/// One generated case, which all of a campaign's targets get. It keeps its enclosures under each
/// contract, so the reference runs once for targets that share one.
class CampaignCase {
 public:
  CampaignCase(const Policy& policy, uint64_t seed, uint64_t index);

  /// Returns the case with the policy's contract, and with a schedule for this compiler.
  Case for_target(const Compiler& compiler, const std::string& name, const Policy& policy) const;
  /// Throws `Undefined` if the case has no result under a contract that it wasn't generated for.
  const Expectations& expected(const Contract& contract);
  int64_t reference_runs() const { return std::ssize(expected_); }

 private:
  Case case_;
  std::deque<std::pair<Contract, Expectations>> expected_;
};

}  // namespace tgauge
