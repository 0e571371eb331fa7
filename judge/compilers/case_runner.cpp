#include "judge/compilers/case_runner.h"

#include <algorithm>

#include "judge/digest.h"
#include "judge/median.h"
#include "triage/investigation.h"

namespace tgauge::judge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongestMessage = 1000;

/// In a contest, `unsupported` counts as a failure too.
bool has_failed(const Outcome& outcome) { return outcome.verdict != Verdict::Pass; }

}  // namespace

CaseRunner::CaseRunner(const Package& package, const Sandbox& sandbox, const Rules& rules)
    : checker_(std::make_unique<EnteredCompiler>(package, sandbox, rules.runs)),
      entered_(static_cast<EnteredCompiler*>(&checker_.compiler())) {}

std::optional<std::string> CaseRunner::identity() {
  // An entered compiler's version is a digest of all its files.
  if (entered_ == nullptr && !checker_.capabilities().identity()) return std::nullopt;
  return digest({version(), checker_.capabilities().revision});
}

CaseRunner::TimedOutcome CaseRunner::check_run(Executable& executable, const Admitted& admitted,
                                               size_t number) {
  const auto before = checker_.time_in_target();
  // Confirming would only check the reference, which has no place in this process.
  Outcome outcome = checker_.check(
      admitted.with_only_run(number),
      {.expected = &admitted.expected[number], .confirm = false, .executable = &executable});
  return {std::move(outcome),
          entered_ != nullptr ? entered_->seconds() : (checker_.time_in_target() - before).count()};
}

contest::Result CaseRunner::compile_and_run(const Admitted& admitted, int64_t timed_runs) {
  const auto failure = [](const Outcome& outcome, int64_t inputs) {
    return contest::Result{.verdict = outcome.verdict,
                           .message = outcome.message.substr(0, kLongestMessage),
                           .inputs = inputs};
  };
  const Case program = admitted.with_only_run(0);
  const Clock::time_point start = Clock::now();
  const Compilation compiled = checker_.compiler().compile(program, {*program.contract});
  if (compiled.failure) return failure({compiled.failure->verdict, compiled.failure->message}, 0);
  std::optional<double> compile_seconds;
  if (!compiled.is_deferred) {
    compile_seconds = entered_ != nullptr
                          ? entered_->seconds()
                          : std::chrono::duration<double>(Clock::now() - start).count();
  }

  const int64_t fresh_runs = std::ssize(admitted.test_case.later_runs);
  std::vector<double> seconds;
  for (int64_t i = 0; i <= (admitted.can_be_timed ? timed_runs : fresh_runs); ++i) {
    const int64_t inputs = i == 0 ? 0 : 1 + ((i - 1) % fresh_runs);
    const TimedOutcome ran = check_run(*compiled.executable, admitted, inputs);
    if (has_failed(ran.outcome)) return failure(ran.outcome, inputs);
    if (i > 0) seconds.push_back(ran.seconds);
  }
  if (!admitted.can_be_timed) return {};
  return {.timing = contest::Timing{compile_seconds, median(seconds), std::ranges::min(seconds),
                                    std::ranges::max(seconds)}};
}

contest::Result CaseRunner::run_case(const Admitted& admitted, int64_t timed_runs) {
  contest::Result result = compile_and_run(admitted, timed_runs);
  if (!result.failed()) return result;
  // A repeat starts with compiling, since a failure may need the runs before it. No spare time is
  // given, so that a score doesn't depend on how busy the machine is.
  result.flaky = is_flaky(result.verdict, [&] {
    const contest::Result again = compile_and_run(admitted, timed_runs);
    result.timing = again.timing;
    return again.failed();
  });
  return result;
}

std::pair<Cause, Case> CaseRunner::find_cause(const Admitted& admitted,
                                              const contest::Result& failure,
                                              const Profile& allowed,
                                              const std::function<bool()>& must_stop) {
  // Steps are counted and not timed, so that a busy machine gives the same causes.
  constexpr int kMostSteps = 2000;
  const Case failing = admitted.with_only_run(failure.inputs);
  const Expectations& expected = admitted.expected[failure.inputs];
  std::pair<Cause, Case> unexplained{{failure.verdict, std::string(to_string(failure.verdict))},
                                     failing};
  if (failure.flaky || failure.verdict == Verdict::Timeout || !is_finding(failure.verdict))
    return unexplained;
  auto [still_fails, outcome] =
      replay(checker_, failing,
             {.verdict = failure.verdict, .effort = Effort::Full, .expected = &expected});
  if (!still_fails) return unexplained;

  Investigation investigation({&checker_, 1}, failing,
                              find_blame(checker_, failing, expected, std::move(outcome)));
  int steps = 0;
  investigation.shrink_to_root({allowed, [&] { return ++steps > kMostSteps || must_stop(); }});
  return {investigation.finding({}).cause, investigation.test_case()};
}

}  // namespace tgauge::judge
