#include "backends/cpu/threads.h"

#include <algorithm>
#include <thread>

#include "backends/cpu/trap.h"

namespace tgauge::cpu {
namespace {

/// Even one core gets two, so that a race has its chance.
constexpr int64_t kLeastThreads = 2;
constexpr int64_t kMostThreads = 16;

/// UBSan looks for a signature in front of a called function, where there may be no page.
[[clang::no_sanitize("function")]] void call(codegen::Task task, void* shared, int64_t first,
                                             int64_t end) {
  task(shared, first, end);
}

std::optional<const char*> first_fault(codegen::Task task, void* shared, int64_t extent) {
  static const int64_t cores = std::thread::hardware_concurrency();
  const int64_t count = std::min(extent, std::clamp(cores, kLeastThreads, kMostThreads));
  std::vector<std::optional<const char*>> faults(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        faults[i] = faulting_address(
            [&] { call(task, shared, extent * i / count, extent * (i + 1) / count); });
      });
    }
  }
  std::erase(faults, std::nullopt);
  return faults.empty() ? std::nullopt : faults.front();
}

}  // namespace

void run_in_threads(codegen::Task task, void* shared, int64_t extent) {
  if (const std::optional<const char*> address = first_fault(task, shared, extent))
    abandon(*address);
}

}  // namespace tgauge::cpu
