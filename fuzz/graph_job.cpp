#include "fuzz/campaign_case.h"
#include "fuzz/job.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

constexpr double kBatchSeconds = 0.1;
constexpr size_t kLargestBatch = 32;

Outcome check(const Job& job, Checker& checker, const Case& test_case, CampaignCase& generated,
              TimeSpent& time) {
  Stopwatch watch;
  const Expectations* expected = nullptr;
  try {
    expected = &generated.expected(*test_case.contract);
  } catch (const Undefined& undefined) {
    return {Verdict::Undecided, undefined.what()};
  }
  time.generating += watch.lap();

  const auto before = checker.time_in_target();
  Outcome outcome = checker.check(test_case, {.expected = expected, .confirm = job.confirms});
  const double in_target = (checker.time_in_target() - before).count();
  time.in_targets += in_target;
  time.comparing += watch.lap() - in_target;
  return outcome;
}

/// `test_case` follows the work, so that an error can name the case that it met.
void run_on_target(const Job& job, size_t position, CampaignCase& generated,
                   std::optional<Case>& test_case, const std::shared_ptr<PendingCase>& pending) {
  Stopwatch watch;
  const JobTarget& target = job.targets[position];
  const Policy& policy = job.policies.of_target(position);
  CaseResult& result = pending->result;
  test_case = generated.for_target(target.checker.compiler(), target.setup.target, policy);
  std::vector<models::ModelRun> runs = dynamic_variant(*test_case, policy);
  result.time.generating += watch.lap();
  if (runs.empty()) {
    result.attempts[position] = {test_case->graph,
                                 check(job, target.checker, *test_case, generated, result.time)};
    const auto expected = [&] { return generated.expected(*test_case->contract); };
    job.keeper.record(target, position, *test_case, expected, pending);
    return;
  }
  auto [last, outcome] = check_in_turn(target.checker, std::move(runs));
  result.time.in_targets += watch.lap();
  test_case = std::move(last.test_case);
  result.attempts[position] = {test_case->graph, std::move(outcome)};
  job.keeper.record(target, position, *test_case, [&] { return last.expected; }, pending);
}

void run_case(const Job& job, CampaignCase& generated, CaseResult started) {
  const auto pending = std::make_shared<PendingCase>(std::move(started), job.targets.size());
  std::optional<Case> test_case;
  try {
    for (size_t i = 0; i < job.targets.size(); ++i)
      run_on_target(job, i, generated, test_case, pending);
  } catch (const std::logic_error& error) {
    job.keeper.give_up(error, pending->result.index, test_case ? &*test_case : nullptr);
  }
  pending->result.reference_runs = generated.reference_runs();
  job.keeper.finish(job.targets, *pending);
}

CampaignCase generate(const Job& job, uint64_t index) {
  try {
    return {job.policies.for_case(index), job.seed, index};
  } catch (const std::logic_error& error) {
    job.keeper.give_up(error, index, nullptr);
  }
}

}  // namespace

/// Generates several cases and then runs them, which keeps the caches warm for each in turn.
void run_graphs(const Job& job) {
  for (size_t size = 1;;) {
    Stopwatch whole;
    Stopwatch watch;
    std::vector<std::pair<CaseResult, CampaignCase>> batch;
    for (std::optional<uint64_t> index; batch.size() < size && (index = job.keeper.claim());) {
      CampaignCase generated = generate(job, *index);
      batch.emplace_back(CaseResult{.index = *index, .time = {.generating = watch.lap()}},
                         std::move(generated));
    }
    for (auto& [result, generated] : batch) {
      if (job.keeper.must_stop()) return;
      run_case(job, generated, std::move(result));
    }
    if (batch.size() < size) return;
    size = whole.lap() < kBatchSeconds ? std::min(2 * size, kLargestBatch)
                                       : std::max<size_t>(size / 2, 1);
  }
}

}  // namespace tgauge
