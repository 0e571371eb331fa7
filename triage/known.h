#pragma once

#include <functional>

#include "corpus/stream.h"
#include "triage/replay.h"

/// Replaying findings that were stored earlier, in a campaign's own folder or under `--known`.
namespace tgauge {

/// Whether a run on `setup` can show that the finding is fixed. A pass says nothing of a flaky
/// failure, or of a divergence if there is no baseline.
bool can_be_retested(const Finding& stored, const TargetSetup& setup);

/// Replays a stored finding's case. One that hung only gets a shortened time limit.
/// A PyTorch program gets its graph on the way.
ReplayResult retest(Checker& checker, Finding& stored);

/// What has become of the findings that a user has seen before.
struct KnownFindings {
  /// The causes of those that still fail.
  std::vector<Cause> causes;
  std::vector<FixedFinding> fixed;
  Retests retests;
};

struct KnownOptions {
  fs::path folder;
  /// The names of all the campaign's targets.
  std::vector<std::string> targets;
  /// Once this returns false, the target's remaining findings count as failing without a run.
  std::function<bool()> has_time;
};

/// Retests the findings under the folder. Each cause is worked out anew, so that it matches what
/// this version of the compiler, and of Tensorgauge, makes of the same bug.
KnownFindings retest_known(Checker& checker, const TargetSetup& setup, const KnownOptions& options);

}  // namespace tgauge
