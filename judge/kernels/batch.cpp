#include "judge/kernels/batch.h"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "ir/base/limits.h"
#include "judge/digest.h"
#include "judge/kernels/verifier.h"
#include "judge/kernels/workers.h"

namespace tgauge::judge {
namespace {

constexpr int kVerdictFormat = 1;
constexpr int64_t kMostSourceBytes = 1 << 20;
/// Of a trial on the simulator. On a GPU, only the reference's time limits the sizes.
constexpr double kBudget = 150'000;
constexpr double kGpuBudget = 32 * kBudget;
constexpr auto kHopperWords = std::to_array<std::string_view>(
    {"sm_90", "wgmma", "cp.async.bulk", "float8", "e4m3", "TensorDescriptor", "tensor_descriptor"});

int architecture_for(const std::string& source, const KernelRules& rules) {
  const auto is_mentioned = [&](std::string_view word) {
    return source.find(word) != std::string::npos;
  };
  return rules.architecture.value_or(std::ranges::any_of(kHopperWords, is_mentioned) ? 90 : 80);
}

class Batch {
 public:
  Batch(const BatchOptions& options, const std::function<void(const Verification&)>& verified)
      : options_(options),
        rules_(options.rules.kernels),
        verified_(verified),
        workers_(options),
        results_(options.entries.size()) {}

  bool run() {
    {
      std::vector<std::jthread> jobs;
      while (std::cmp_less(jobs.size(), busy_jobs())) jobs.emplace_back([this] { work(); });
    }
    if (error_) std::rethrow_exception(error_);
    return announced_ == results_.size();
  }

 private:
  /// The worker of the task that a job met last.
  struct Job {
    fs::path task;
    std::unique_ptr<Worker> worker;
  };

  /// Solutions that shared a GPU would spoil each other's times.
  int busy_jobs() const {
    return uses_gpu()
               ? 1
               : std::min(options_.jobs, static_cast<int>(std::max<size_t>(results_.size(), 1)));
  }
  bool uses_gpu() const {
    return options_.device == KernelDevice::Gpu ||
           (options_.device == KernelDevice::Auto && has_gpu());
  }
  bool must_stop() const {
    return has_failed_ || (options_.interrupted != nullptr && *options_.interrupted);
  }

  void work() {
    try {
      Job job;
      for (size_t position = 0; !must_stop() && (position = next_++) < results_.size();) {
        Verification verification = resumed_or_verified(options_.entries[position], job);
        if (!must_stop()) announce(position, std::move(verification));
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  /// Of all that the verdict depends on.
  std::string key_of(const KernelEntry& entry, const std::string& source) const {
    std::vector<std::string> parts = {
        json_line({product_version(), workers_.toolchain().stamp, options_.seed, uses_gpu(),
                   options_.device == KernelDevice::Gpu, entry.solution.empty(),
                   kernel_rules_json(rules_)}),
        source};
    for (const fs::path& file : files_of_task(entry.task))
      parts.push_back(read_file(file, kMostSourceBytes));
    return digest(parts).substr(0, 24);
  }

  Verification unjudged(const KernelEntry& entry, std::string device) const {
    return {.task = entry.task,
            .solution = entry.solution,
            .device = std::move(device),
            .contract = rules_.contract.name};
  }

  Verification resumed_or_verified(const KernelEntry& entry, Job& job) {
    Verification verification = unjudged(entry, "sim");
    if (fs::file_size(entry.solution.empty() ? entry.task : entry.solution) > kMostSourceBytes) {
      verification.verdict = Verdict::Invalid;
      verification.message = "it is longer than " + bytes_text(kMostSourceBytes);
      return verification;
    }
    const std::string source =
        entry.solution.empty() ? "" : read_file(entry.solution, kMostSourceBytes);
    const std::string key = key_of(entry, source);
    const fs::path stored = options_.report / "verdicts" / (key + ".json");
    if (!options_.report.empty() && fs::exists(stored)) {
      verification = at_place(printable(stored.string()), [&] {
        const Json json = parse_json(read_file(stored, limits::kJsonBytes));
        JsonView(json).expect_format(kVerdictFormat);
        return read_verification(JsonView(json));
      });
      verification.task = entry.task;
      verification.solution = entry.solution;
      return verification;
    }
    const fs::path evidence =
        options_.report.empty()
            ? ""
            : options_.report / "rejected" /
                  fmt::format("{}-{}", entry.solution.stem().string(), key.substr(0, 8));
    verify_or_explain(entry, source, evidence, job, verification);
    // A timeout may be the doing of a busy machine.
    if (!options_.report.empty() && !must_stop() && verification.verdict != Verdict::Timeout) {
      Json json = {{"format", kVerdictFormat}};
      json.update(verification_json(verification));
      write_file(stored, json_line(json) + "\n");
    }
    return verification;
  }

  void verify_or_explain(const KernelEntry& entry, const std::string& source,
                         const fs::path& evidence, Job& job, Verification& verification) {
    if (job.worker == nullptr || (options_.confines_tasks && job.task != entry.task))
      job = {entry.task, workers_.for_task(entry.task)};
    Task task(*job.worker, entry.task, rules_.is_training);
    const auto give_up = [&](const std::exception& error) {
      if (is_rejection(verification.verdict)) return;  // Only its evidence failed.
      verification.verdict = Verdict::Unsupported;
      verification.message = error.what();
    };
    try {
      if (entry.solution.empty()) return check_task(task, rules_, kBudget, verification);
      if (options_.device != KernelDevice::Gpu) verify(task, source, evidence, verification);
      if (uses_gpu() && !is_rejection(verification.verdict)) {
        verification = unjudged(entry, "cuda");
        verify(task, source, evidence, verification);
      }
    } catch (const UnsupportedError& error) {
      give_up(error);
    } catch (const InputError& error) {
      const auto is_this_task = [&](const KernelEntry& other) { return other.task == entry.task; };
      if (!options_.confines_tasks && std::ranges::all_of(options_.entries, is_this_task)) throw;
      give_up(error);
    } catch (const std::exception& error) {
      // A stranger's task shares a process with the code that answers us.
      if (!options_.confines_tasks) throw;
      give_up(error);
    }
  }

  void verify(Task& task, const std::string& source, const fs::path& evidence,
              Verification& verification) const {
    const bool is_on_gpu = verification.device == "cuda";
    const double budget = is_on_gpu ? kGpuBudget : kBudget;
    SizePlan plan = task.plan(budget);
    Files files = plan.helpers;
    files["solution.py"] = source;
    const std::unique_ptr<Solution> solution = workers_.for_solution(files, is_on_gpu);
    Examination examination(task, *solution, rules_,
                            {.seed = seed_from({std::to_string(options_.seed), source}) >> 2U,
                             .architecture = architecture_for(source, rules_),
                             .jobs = options_.jobs / busy_jobs()});
    Verifier verifier(task, examination, rules_, source, std::move(plan), budget);
    verifier.verify(verification);
    if (evidence.empty() || !is_rejection(verification.verdict)) return;
    Files shown = verifier.evidence();
    if (shown.empty()) return;
    shown.merge(files);
    for (const auto& [name, content] : shown)
      write_file(evidence / fs::path(name).filename(), content);
    verification.evidence = evidence;
  }

  void announce(size_t position, Verification verification) {
    const std::scoped_lock lock(mutex_);
    results_[position] = std::move(verification);
    for (; announced_ < results_.size() && results_[announced_]; ++announced_)
      verified_(*results_[announced_]);
  }

  const BatchOptions& options_;
  const KernelRules& rules_;
  const std::function<void(const Verification&)>& verified_;
  KernelWorkers workers_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;
  std::vector<std::optional<Verification>> results_;
  size_t announced_ = 0;
  std::exception_ptr error_;
};

}  // namespace

bool verify_all(const BatchOptions& options,
                const std::function<void(const Verification&)>& verified) {
  require(options.device != KernelDevice::Gpu || has_gpu(),
          "--device cuda: there is no GPU; use --device sim");
  return Batch(options, verified).run();
}

}  // namespace tgauge::judge
