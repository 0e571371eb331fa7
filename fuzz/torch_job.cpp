#include "fuzz/job.h"
#include "fuzz/torch_cases.h"

namespace tgauge {
namespace {

/// The first pack is small, so that a short campaign ends on time.
constexpr size_t kFirstPack = 8;
constexpr size_t kLargestPack = 192;
/// A failure only shows once its pack ends, so a short campaign has short packs.
constexpr double kFewestPacks = 8;

/// A program that fails in a pack is judged by a run of its own.
void judge(const Job& job, size_t position, const GeneratedProgram& program,
           const RunResult& answer, const std::shared_ptr<PendingCase>& pending) {
  Stopwatch watch;
  const JobTarget& target = job.targets[position];
  Case test_case = program.test_case;
  test_case.contract = job.policies.of_target(position).contract;
  test_case.origin->target = target.setup.target;
  const Expectations* known = position == 0 ? &program.expected : nullptr;
  Outcome outcome =
      target.checker.check(test_case, {.expected = known, .confirm = false, .result = &answer});
  CaseResult& result = pending->result;
  result.time.comparing += watch.lap();
  if (is_finding(outcome.verdict))
    outcome = target.checker.check(test_case, {.expected = known, .confirm = job.confirms});
  result.time.reducing += watch.lap();
  result.attempts[position] = {.outcome = outcome, .functions = test_case.torch->ops};
  const auto expected = [&] {
    return known != nullptr ? *known : fast_expectations(test_case.graph, *test_case.contract);
  };
  job.keeper.record(target, position, test_case, expected, pending);
}

/// Returns the seconds that a program took, apart from its failures.
double run_pack(const Job& job, std::span<const uint64_t> indices) {
  Stopwatch watch;
  const std::vector<GeneratedProgram> programs =
      generate_programs(*job.targets.front().checker.compiler().torch(), job.policies.of_target(0),
                        job.seed, indices);
  TimeSpent shared{.generating = watch.lap()};
  std::vector<Case> cases;
  cases.reserve(programs.size());
  for (const GeneratedProgram& program : programs) cases.push_back(program.test_case);
  std::vector<std::vector<RunResult>> answers;
  for (const JobTarget& target : job.targets)
    answers.push_back(target.checker.compiler().torch()->run_together(cases));
  shared.in_targets = watch.lap();
  const double each = (shared.generating + shared.in_targets) / static_cast<double>(indices.size());

  for (size_t i = 0; i < indices.size(); ++i) {
    const auto pending = std::make_shared<PendingCase>(
        CaseResult{.index = indices[i], .reference_runs = 1, .time = std::exchange(shared, {})},
        job.targets.size());
    try {
      for (size_t k = 0; k < job.targets.size(); ++k)
        judge(job, k, programs[i], answers[k][i], pending);
    } catch (const std::logic_error& error) {
      job.keeper.give_up(error, indices[i], &cases[i]);
    }
    job.keeper.finish(job.targets, *pending);
    if (job.keeper.is_overdue()) break;
  }
  return each;
}

}  // namespace

/// Programs run in packs, which share the start of the C++ compiler.
void run_torch_programs(const Job& job) {
  const double longest = job.keeper.seconds_left() / kFewestPacks;
  for (size_t size = kFirstPack;;) {
    std::vector<uint64_t> indices;
    for (std::optional<uint64_t> index; indices.size() < size && (index = job.keeper.claim());)
      indices.push_back(*index);
    if (indices.empty()) return;
    const double each = run_pack(job, indices);
    const double seconds = std::min(job.keeper.seconds_left(), longest);
    const double fitting = std::clamp(seconds / each, 1.0, double{kLargestPack});
    size = std::min(4 * size, static_cast<size_t>(fitting));
  }
}

}  // namespace tgauge
