#pragma once

#include <functional>

#include "check/checker.h"
#include "corpus/stream.h"

namespace tgauge {

/// What has become of the findings that a user has seen before.
struct KnownFindings {
  /// Of those that still fail.
  std::vector<Cause> causes;
  std::vector<FixedFinding> fixed;
  Retests retests;
};

struct KnownOptions {
  fs::path folder;
  /// All the campaign's targets.
  std::vector<std::string> targets;
  /// Once it hasn't, the target's own findings are taken to stand.
  std::function<bool()> has_time;
};

/// Runs the cases of the findings under the folder again. Each cause is worked out anew, so it
/// matches what this version of the compiler, and of Tensorgauge, makes of the same bug.
KnownFindings replay_known(Checker& checker, const Subject& subject, const KnownOptions& options);

/// A pass says nothing of a flaky failure or without the baseline, and a hang takes too long.
bool is_worth_replaying(const Finding& stored, const Subject& subject);

}  // namespace tgauge
