#pragma once

#include <atomic>
#include <functional>

#include "corpus/finding.h"
#include "corpus/leaderboard.h"
#include "judge/rules.h"

namespace tgauge::judge {

struct ContestOptions {
  fs::path submissions;
  /// The organiser's compilers.
  std::vector<TargetSetup> targets;
  Rules rules;
  /// Where the results and the evidence go. Without it, nothing is run, and only admission is
  /// decided.
  fs::path out;
  /// Drawn if there is none, unless `out` has a contest to resume.
  std::optional<uint64_t> seed;
  uint64_t hidden_cases = 0;
  int jobs = 1;
  bool wants_sandbox = true;
  const std::atomic<bool>* interrupted = nullptr;
};

/// These are called one at a time.
struct ContestEvents {
  /// Once the compilers are known. The board has all the entries, and no results yet.
  std::function<void(const contest::Leaderboard&)> started;
  /// For each entry in order, once it is judged.
  std::function<void(const contest::Leaderboard&, const contest::Entry&)> judged;
  /// With the scores, while `out` is still locked.
  std::function<void(const contest::Leaderboard&)> scored;
};

/// Nothing, if it was interrupted.
std::optional<contest::Leaderboard> run_contest(const ContestOptions& options,
                                                const ContestEvents& events);

}  // namespace tgauge::judge
