#include "triage/flakiness.h"

namespace tgauge {

using Clock = std::chrono::steady_clock;

bool is_flaky(Verdict verdict, const FailingRun& fails, std::chrono::milliseconds spare_time) {
  // Each repeat of a hang costs a whole time limit.
  const int least_repeats = verdict == Verdict::Timeout ? 1 : 2;
  const Clock::time_point deadline = Clock::now() + spare_time;
  for (int repeats = 0; repeats < least_repeats || (repeats < kMostRuns && Clock::now() < deadline);
       ++repeats) {
    if (!fails()) return true;
  }
  return false;
}

bool shows_in_some_try(Flakiness flakiness, const FailingRun& fails) {
  const int most_tries = flakiness == Flakiness::Steady ? 1 : kMostRuns;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);
  for (int tries = 0; tries < most_tries; ++tries) {
    if (fails()) return true;
    if (flakiness == Flakiness::Unknown && Clock::now() > deadline) break;
  }
  return false;
}

}  // namespace tgauge
