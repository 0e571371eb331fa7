#pragma once

#include "triage/replay.h"

/// What identifies a failure: its symptom and its blame. A reduction keeps both, so that it doesn't
/// drift to another bug.
namespace tgauge {

struct Failure {
  Outcome outcome;
  /// Its culprit is empty if the target can't tell.
  Blame blame;
  bool flaky = false;
};

/// Finds which parts of the compiler are to blame for `outcome`, which the case has just had. If
/// the failure doesn't come again meanwhile, it is marked as flaky.
Failure find_blame(Checker& checker, const Case& test_case, const Expectations& expected,
                   Outcome outcome);

/// Follows the blame down to the compiler's finer parts, if it has any. That takes many runs.
void refine_blame(Checker& checker, const Case& test_case, const Expectations& expected,
                  Failure& failure);

/// Repeats a case that is about to become a finding, and returns whether its failure is flaky.
bool fails_only_sometimes(Checker& checker, const Case& test_case, const Expectations& expected,
                          const Outcome& outcome);

/// What a candidate must have in common with a failure.
enum class Likeness : uint8_t {
  SymptomAndBlame,
  /// The same, under the full time limit and with a mismatch confirmed in arbitrary precision.
  Confirmed,
  AnyFinding,
};

/// Returns the candidate's outcome if it fails like `failure`.
std::optional<Outcome> fails_alike(Checker& checker, const Failure& failure, const Case& candidate,
                                   const Expectations& expected,
                                   Likeness likeness = Likeness::SymptomAndBlame);

}  // namespace tgauge
