#include "reference/dense/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace tgauge::reference {
namespace {

thread_local int thread_count = 1;
thread_local const std::function<void()>* interruption_check = nullptr;

}  // namespace

ThreadScope::ThreadScope(int count) : outer_count_(std::exchange(thread_count, count)) {}

ThreadScope::~ThreadScope() { thread_count = outer_count_; }

InterruptionScope::InterruptionScope(std::function<void()> check)
    : check_(std::move(check)), outer_check_(std::exchange(interruption_check, &check_)) {}

InterruptionScope::~InterruptionScope() { interruption_check = outer_check_; }

void allow_interruption() {
  if (interruption_check != nullptr) (*interruption_check)();
}

void in_parallel(int64_t tasks, const std::function<void(int64_t)>& work) {
  const int64_t threads = std::min<int64_t>(thread_count, tasks);
  std::atomic<int64_t> next = 0;
  const auto take_tasks = [&] {
    try {
      for (int64_t task = next++; task < tasks; task = next++) {
        allow_interruption();
        work(task);
      }
    } catch (...) {
      next = tasks;
      throw;
    }
  };
  if (threads <= 1) return take_tasks();

  const ThreadScope no_nesting(1);
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < threads)
    helpers.push_back(std::async(std::launch::async, take_tasks));
  take_tasks();
  for (std::future<void>& helper : helpers) helper.get();
}

void in_ranges(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& work) {
  const int64_t length = std::max<int64_t>(kElementsInTask / std::max<int64_t>(cost, 1), 1);
  in_parallel((count + length - 1) / length,
              [&](int64_t task) { work(task * length, std::min((task + 1) * length, count)); });
}

}  // namespace tgauge::reference
