#include "simulator/machine/attempts.h"

#include <atomic>
#include <system_error>
#include <thread>

#include "simulator/errors.h"
#include "simulator/machine/order.h"
#include "simulator/memory/rerun.h"

namespace tgauge::gpu::sim {
namespace {

/// A shorter launch isn't worth starting threads for.
constexpr uint64_t kShortLaunch = 20'000;
constexpr int kMaxJobs = 256;
/// Neighbouring blocks share pages, so a thread takes them in runs.
constexpr uint64_t kRunsPerJob = 16;

/// One host thread's part in an attempt.
struct Worker {
  Worker(const Job& job, Journal& journal, const std::set<Address>& tracked, SpareStorage* spare)
      : draft(job.global, journal, tracked, job.options.poison.has_value()),
        block(job, checker, &draft, spare != nullptr ? *spare : own_storage) {
    checker.begin_command(job.options, {}, "kernel " + job.kernel.name);
  }

  Checker checker;
  Draft draft;
  SpareStorage own_storage;
  Block block;
  std::optional<Rerun> failure;
};

class Attempt {
 public:
  Attempt(const Job& job, const std::set<Address>& tracked, SpareStorage& spare_storage)
      : job_(job), tracked_(tracked) {
    workers_.emplace_back(job, journal_, tracked, &spare_storage);
  }

  /// Gives nothing if it was told to leave a long launch to several threads.
  std::optional<LaunchRecord> run_alone(bool only_if_short) {
    Block& block = workers_[0].block;
    const uint64_t limit = job_.options.step_limit;
    try {
      if (!run_in_order(job_, block, only_if_short ? kShortLaunch : limit, &workers_[0].draft)) {
        if (!only_if_short) block.fail_too_long();
        return std::nullopt;
      }
    } catch (const DeviceError&) {
      keep_alone();
      throw;
    }
    keep_alone();
    return block.record;
  }

  LaunchRecord run_together(uint64_t jobs) {
    while (workers_.size() < jobs) workers_.emplace_back(job_, journal_, tracked_, nullptr);
    run_threads();
    std::vector<const Draft*> drafts;
    LaunchRecord record{.steps = steps_};
    for (const Worker& worker : workers_) {
      if (worker.failure) throw Rerun(*worker.failure);
      drafts.push_back(&worker.draft);
      record.used_tensor_cores |= worker.block.record.used_tensor_cores;
    }
    Draft::check_apart(drafts);
    for (Worker& worker : workers_) worker.draft.commit();
    if (is_too_long_ || steps_ > job_.options.step_limit) {
      fail(Problem::Unsupported, "too long a launch: over {} steps, in kernel {}",
           job_.options.step_limit, job_.kernel.name);
    }
    return record;
  }

  void undo() const { journal_.undo(); }

 private:
  void keep_alone() {
    workers_[0].draft.close();
    workers_[0].draft.commit();
  }

  void run_threads() {
    std::vector<std::jthread> threads;
    threads.reserve(workers_.size());
    try {
      for (size_t index = 1; index < workers_.size(); ++index)
        threads.emplace_back([this, index] { work(index); });
    } catch (const std::system_error&) {
      has_failed_ = true;
      throw Rerun();
    }
    work(0);
  }

  void work(size_t index) {
    Worker& worker = workers_[index];
    worker.block.must_keep_apart = true;
    try {
      run_share(worker.block, index);
      worker.draft.close();
    } catch (const Rerun& rerun) {
      worker.failure = rerun;
    } catch (const std::exception&) {
      worker.failure = Rerun();
    }
    if (worker.failure) has_failed_ = true;
  }

  void run_share(Block& block, size_t index) {
    const uint64_t limit = job_.options.step_limit;
    const uint64_t count = volume(job_.launch.grid);
    const uint64_t length = std::max<uint64_t>(1, count / (workers_.size() * kRunsPerJob));
    // Steps are added up now and then, so that threads don't fight over the total.
    uint64_t counted = 0;
    for (uint64_t first = index * length; first < count; first += workers_.size() * length) {
      for (uint64_t number = first; number < std::min(count, first + length); ++number) {
        if (has_failed_ || is_too_long_) return;
        if (!block.run(number, limit - std::min<uint64_t>(limit, steps_))) is_too_long_ = true;
        if (block.record.steps - counted < kShortLaunch) continue;
        steps_ += block.record.steps - counted;
        counted = block.record.steps;
      }
    }
    steps_ += block.record.steps - counted;
  }

  const Job& job_;
  const std::set<Address>& tracked_;
  Journal journal_;
  std::deque<Worker> workers_;
  std::atomic<uint64_t> steps_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_too_long_ = false;
};

uint64_t useful_jobs(const Job& job) {
  if (job.options.sampled_steps != 0 || job.options.step_limit <= kShortLaunch) return 1;
  return std::min<uint64_t>(std::clamp(job.options.jobs, 1, kMaxJobs), volume(job.launch.grid));
}

}  // namespace

LaunchRecord run_synchronously(const Job& job, SpareStorage& spare_storage) {
  std::set<Address> tracked;
  uint64_t jobs = useful_jobs(job);
  for (bool is_long = false;;) {
    Attempt attempt(job, tracked, spare_storage);
    try {
      if (is_long && jobs > 1) return attempt.run_together(jobs);
      if (const std::optional<LaunchRecord> record = attempt.run_alone(jobs > 1)) return *record;
      is_long = true;
    } catch (const Rerun& rerun) {
      if (rerun.region) {
        tracked.insert(*rerun.region);
      } else {
        jobs = 1;
      }
    }
    attempt.undo();
  }
}

}  // namespace tgauge::gpu::sim
