#pragma once

#include <chrono>
#include <functional>

#include "check/checker.h"
#include "ir/case/tuning.h"
#include "targets/builtin/knobs.h"

namespace tgauge {

struct TuneOptions {
  /// For the search. The reference before it and the last timings after it come on top.
  std::chrono::milliseconds time = std::chrono::seconds(30);
  uint64_t seed = 0;
  /// LLVM's level, if the target fixes it.
  std::optional<int> opt_level;
  /// Candidates can't be told right from wrong if less of the case is decided.
  double min_decided = 0.5;
  std::function<bool()> cancelled;
  /// After each candidate.
  std::function<void(const Tuning&)> on_progress;
};

/// Gives the schedule that the settings stand for, and notes in them which knobs mattered.
using Sketch = std::function<Schedule(builtin::Knobs&)>;

/// Searches for the case's fastest schedule. Rejects a target that can't time its code.
Tuning tune(Checker& checker, const Case& test_case, const Sketch& sketch,
            const TuneOptions& options);

}  // namespace tgauge
