#pragma once

#include "check/checker.h"

/// What makes a failure the one that it is, so that reduction doesn't drift to another.
namespace tgauge {

struct Failure {
  Outcome outcome;
  /// Its culprit is empty if the target can't tell.
  Blame blame;
  /// It comes and goes on the same case.
  bool flaky = false;
};

/// Finds what is to blame for `outcome`, which is the finding of `subject`.
Failure study(Checker& checker, const Case& subject, const Expectations& expected, Outcome outcome);

/// The share of a few more runs in which the case fails as it did.
double recurrence(Checker& checker, const Case& subject, const Expectations& expected,
                  const Outcome& outcome);

enum class Likeness : uint8_t {
  SymptomAndBlame,
  /// The same, with a mismatch confirmed in arbitrary precision.
  Confirmed,
  AnyFinding,
};

/// The candidate's outcome, if it fails like `failure`. A flaky one gets several tries.
std::optional<Outcome> recurs(Checker& checker, const Failure& failure, const Case& candidate,
                              const Expectations& expected,
                              Likeness likeness = Likeness::SymptomAndBlame);

}  // namespace tgauge
