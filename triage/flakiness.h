#pragma once

#include <chrono>
#include <functional>

#include "ir/case/verdict.h"

/// The one rule for failures that come and go. docs/reducing.md describes it for users.
///
/// A failure is flaky once a run of the same case hasn't shown it. From then on, a run that passes
/// proves nothing: the failure gets several tries to show, has no blame, and never counts as fixed.
namespace tgauge {

/// This many runs show a failure of one run in three, 99 times out of 100.
inline constexpr int kMostRuns = 12;

/// Runs a case once, and returns whether the failure showed.
using FailingRun = std::function<bool()>;

/// Repeats a run that has failed with `verdict`, and returns true as soon as a repeat doesn't fail.
/// There are two repeats, or one for a timeout. More follow, up to `kMostRuns`, until `spare_time`
/// has passed.
bool is_flaky(Verdict verdict, const FailingRun& fails, std::chrono::milliseconds spare_time = {});

/// What is known of a failure before its case is run.
enum class Flakiness : uint8_t {
  /// Every run so far has shown it.
  Steady,
  Flaky,
  /// We haven't seen it yet, so the case may not fail at all.
  Unknown,
};

/// Tries until the failure shows, and returns whether it did. A steady failure gets one try, and
/// the others get `kMostRuns`. An unknown one gets no new try after five seconds.
bool shows_in_some_try(Flakiness flakiness, const FailingRun& fails);

}  // namespace tgauge
