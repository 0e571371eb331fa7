#pragma once

#include "check/checker.h"
#include "triage/flakiness.h"

/// Running a case again, to see whether a failure is still there.
namespace tgauge {

/// How much one run of a replay may cost.
enum class Effort : uint8_t {
  /// The time limit is cut to a few times what the target has needed so far, since waiting out
  /// every hang would make a reduction take hours. The baseline runs only for a divergence.
  Quick,
  /// The target gets its whole time limit.
  Full,
  /// The same, and a mismatch is confirmed in arbitrary precision. A finding needs this.
  Confirmed,
  /// All that `tgauge check` does, which may find the failure in a part of a deep case.
  WholeModel,
};

struct ReplayRequest {
  /// The verdict that the failure had. Without it, any finding counts as the failure.
  std::optional<Verdict> verdict;
  Effort effort = Effort::Confirmed;
  Flakiness flakiness = Flakiness::Steady;
  /// Decides whether an outcome is the failure, where the verdict alone doesn't.
  std::function<bool(const Outcome&)> is_the_failure;
  /// The case's enclosures, if the caller has them. `Effort::WholeModel` makes its own.
  const Expectations* expected = nullptr;
  /// Runs with just these of the compiler's optional parts. Not for `Effort::WholeModel`.
  const Parts* only = nullptr;
  /// For `Effort::WholeModel`.
  ShowProgress on_progress;
};

struct ReplayResult {
  bool still_fails = false;
  /// The outcome of the run that showed the failure, or else of the last run.
  Outcome outcome;
};

/// Runs the case as often as the rule for flakiness allows, until the failure shows.
ReplayResult replay(Checker& checker, const Case& test_case, const ReplayRequest& request);

}  // namespace tgauge
