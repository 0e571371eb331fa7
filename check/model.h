#pragma once

#include <functional>

#include "check/checker.h"

/// Checking a case of any depth, such as a whole network.
namespace tgauge {

struct ModelRequest {
  bool explain = false;
  /// After each window.
  std::function<void(double share_done)> on_progress;
  /// We chose some of the inputs, and the user didn't.
  bool has_generated_inputs = false;
};

/// Runs the case whole, and only that can make it pass. Where too little of its outputs is decided,
/// its windows are searched for a failure as well.
Outcome check_model(Checker& checker, const Case& subject, const ModelRequest& request = {});

/// How many of the decided output elements are NaN or infinite, or come from dropping a NaN.
int64_t certainly_non_finite(const Expectations& expected);

/// For a case on generated inputs: outputs that can only be NaN or infinite don't count as decided,
/// since nearly any program gives those once its values have left their range.
Outcome without_non_finite(Outcome outcome, const Expectations& expected);

/// A pass becomes `undecided` if less than `least_share` of the outputs was decided, or if the
/// baseline that should have covered the rest gave no answer.
Outcome held_to(double least_share, Outcome outcome);

}  // namespace tgauge
