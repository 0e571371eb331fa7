#pragma once

#include <cmath>

#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// The seconds of one run without a schedule, and with the tuned one.
struct Timing {
  double unscheduled = 0;
  double tuned = 0;
  /// How far repeated measurements lay apart, as a share.
  double noise = 0;

  bool is_complete() const { return std::isfinite(unscheduled) && std::isfinite(tuned); }
  double speedup() const { return unscheduled / tuned; }
};

/// What a search for a schedule came to.
struct Tuning {
  struct OtherShape {
    Types inputs;
    Timing timing;
  };
  struct Failure {
    Case test_case;
    Outcome outcome;
  };

  /// Of the case without a schedule. Unless it passes and enough is decided, there is no search.
  Outcome unscheduled;
  bool has_searched = false;
  /// It has no steps if none beat the noise.
  Schedule best;
  Timing timing;
  std::vector<OtherShape> other_shapes;

  int64_t candidates = 0;
  /// Those whose result the contract doesn't permit, which are bugs of the compiler.
  int64_t wrong_candidates = 0;
  std::optional<Failure> first_wrong;
  /// All that the tuner took.
  double seconds = 0;

  /// After how many runs the time saved exceeds that. Nothing, if none is saved.
  std::optional<int64_t> payback_runs() const {
    if (!(timing.tuned < timing.unscheduled)) return std::nullopt;
    return static_cast<int64_t>(seconds / (timing.unscheduled - timing.tuned)) + 1;
  }
};

}  // namespace tgauge
