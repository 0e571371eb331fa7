#include "triage/queue.h"

#include <algorithm>

namespace tgauge {
namespace {

bool are_similar(const QueuedFailure& one, const QueuedFailure& other) {
  return one.target == other.target && one.failure.blame.culprit == other.failure.blame.culprit &&
         one.failure.outcome.symptom() == other.failure.outcome.symptom();
}

}  // namespace

void ReductionQueue::push(QueuedFailure failure) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(failure));
}

bool ReductionQueue::run_next(bool is_idle,
                              const std::function<void(const QueuedFailure&)>& reduce) {
  const std::optional<Failures::iterator> running = start(is_idle);
  if (!running) return false;
  try {
    reduce(**running);
  } catch (...) {
    finish(*running);
    throw;
  }
  finish(*running);
  return true;
}

std::optional<ReductionQueue::Failures::iterator> ReductionQueue::start(bool is_idle) {
  const std::scoped_lock lock(mutex_);
  auto next = std::ranges::find_if(waiting_, [&](const QueuedFailure& waiting) {
    return std::ranges::none_of(
        running_, [&](const QueuedFailure& running) { return are_similar(waiting, running); });
  });
  if (next == waiting_.end() && (is_idle || waiting_.size() > most_waiting_))
    next = waiting_.begin();
  if (next == waiting_.end()) return std::nullopt;
  running_.splice(running_.begin(), waiting_, next);
  return running_.begin();
}

void ReductionQueue::finish(Failures::iterator running) {
  const std::scoped_lock lock(mutex_);
  for (QueuedFailure& waiting : waiting_) waiting.has_waited |= are_similar(waiting, *running);
  running_.erase(running);
}

}  // namespace tgauge
