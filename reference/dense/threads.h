#pragma once

#include <cstdint>
#include <functional>

namespace tgauge::reference {

inline constexpr int64_t kElementsInTask = int64_t{1} << 16;

/// While one of these lives, the reference may use `count` threads for the work that the current
/// thread gives it. No result depends on that number.
class ThreadScope {
 public:
  explicit ThreadScope(int count);
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  int outer_count_;
};

/// While one of these lives, the reference calls `check` now and then on the current thread. It may
/// throw, to end the work.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<void()> check);
  ~InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_check_;
};

void allow_interruption();

/// Calls `work` with each number below `tasks`. A task should take far longer than starting a
/// thread does. If some throw, one of their exceptions is passed on.
void in_parallel(int64_t tasks, const std::function<void(int64_t)>& work);

/// Calls `work(begin, end)` for ranges that cover `count` things, of which each has about `cost`
/// elements.
void in_ranges(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& work);

}  // namespace tgauge::reference
