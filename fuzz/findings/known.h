#pragma once

#include "check/checker.h"
#include "corpus/finding.h"

namespace tgauge {

/// What has become of the findings that a user has seen before.
struct KnownFindings {
  /// Of those that still fail.
  std::vector<Cause> causes;
  std::vector<FixedFinding> fixed;
};

/// Runs the cases of the findings under `folder` again. Each cause is worked out anew, so it
/// matches what this version of the compiler, and of Tensorgauge, makes of the same bug.
KnownFindings replay_known(Checker& checker, const Subject& subject, const fs::path& folder);

}  // namespace tgauge
