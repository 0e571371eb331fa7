#pragma once

#include <string>
#include <vector>

#include "ir/case/verdict.h"

namespace tgauge {

/// How one case fares on one release of a compiler.
struct ReleaseResult {
  std::string environment;
  std::string version;
  Outcome outcome;
};

/// When a failure came and went. Each version is empty if no release was such a one.
struct FailureHistory {
  /// The oldest first.
  std::vector<ReleaseResult> releases;
  /// The last release to pass before the first that fails.
  std::string last_passing;
  std::string first_failing;
  /// The first release to pass after the last that fails.
  std::string fixed;
};

/// The failure is that of the newest release that fails. A release with another verdict says
/// nothing of it, as when an old one can't compile the case at all.
FailureHistory history_of(std::vector<ReleaseResult> releases);

}  // namespace tgauge
