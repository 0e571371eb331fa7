#include "judge/compilers/competitor.h"

#include <algorithm>

#include "fuzz/findings/investigation.h"
#include "judge/digest.h"
#include "judge/median.h"

namespace tgauge::judge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongestMessage = 1000;

/// A translation's or a compiler's "unsupported" is no answer either.
bool has_failed(const Outcome& outcome) { return outcome.verdict != Verdict::Pass; }

}  // namespace

Competitor::Competitor(const Package& package, const Sandbox& sandbox, const Rules& rules)
    : checker_(std::make_unique<EnteredCompiler>(package, sandbox, rules.runs)),
      entered_(static_cast<EnteredCompiler*>(&checker_.compiler())) {}

std::optional<std::string> Competitor::identity() {
  // An entered compiler's version is a digest of all its files.
  if (entered_ == nullptr && !checker_.capabilities().identity()) return std::nullopt;
  return digest({version(), checker_.capabilities().revision});
}

Competitor::Step Competitor::run(Executable& executable, const InputSet& set) {
  const auto before = checker_.time_in_target();
  // Confirming would only check the reference, which has no place in this process.
  Outcome outcome = checker_.check(
      set.subject, {.expected = &set.expected, .confirm = false, .executable = &executable});
  return {std::move(outcome),
          entered_ != nullptr ? entered_->seconds() : (checker_.time_in_target() - before).count()};
}

contest::Result Competitor::attempt(const Admitted& admitted, int64_t timed_runs) {
  const auto failure = [](const Outcome& outcome, int64_t inputs) {
    return contest::Result{.verdict = outcome.verdict,
                           .message = outcome.message.substr(0, kLongestMessage),
                           .inputs = inputs};
  };
  const Case& program = admitted.sets.front().subject;
  const Clock::time_point start = Clock::now();
  const Compilation compiled = checker_.compiler().compile(program, {*program.contract});
  if (compiled.failure) return failure({compiled.failure->verdict, compiled.failure->message}, 0);
  std::optional<double> compile_seconds;
  if (!compiled.is_deferred) {
    compile_seconds = entered_ != nullptr
                          ? entered_->seconds()
                          : std::chrono::duration<double>(Clock::now() - start).count();
  }

  const int64_t fresh_sets = std::ssize(admitted.sets) - 1;
  std::vector<double> seconds;
  for (int64_t i = 0; i <= (admitted.can_be_timed ? timed_runs : fresh_sets); ++i) {
    const int64_t inputs = i == 0 ? 0 : 1 + ((i - 1) % fresh_sets);
    const Step ran = run(*compiled.executable, admitted.sets[inputs]);
    if (has_failed(ran.outcome)) return failure(ran.outcome, inputs);
    if (i > 0) seconds.push_back(ran.seconds);
  }
  if (!admitted.can_be_timed) return {};
  return {.timing = contest::Timing{compile_seconds, median(seconds), std::ranges::min(seconds),
                                    std::ranges::max(seconds)}};
}

contest::Result Competitor::try_case(const Admitted& admitted, int64_t timed_runs) {
  contest::Result result = attempt(admitted, timed_runs);
  // From the start, since a failure may need the runs before it.
  const int repeats = result.verdict == Verdict::Timeout ? 1 : 2;
  for (int i = 0; i < repeats && result.failed() && !result.flaky; ++i) {
    const contest::Result again = attempt(admitted, timed_runs);
    result.flaky = !again.failed();
    result.timing = again.timing;
  }
  return result;
}

std::pair<Cause, Case> Competitor::investigate(const InputSet& set, const contest::Result& failure,
                                               const Profile& allowed,
                                               const std::function<bool()>& must_stop) {
  // Counted and not timed, so that a busy machine gives the same causes.
  constexpr int kMostSteps = 2000;
  std::pair<Cause, Case> unexplained{{failure.verdict, std::string(to_string(failure.verdict))},
                                     set.subject};
  if (failure.flaky || failure.verdict == Verdict::Timeout || !is_finding(failure.verdict))
    return unexplained;
  const Outcome outcome =
      checker_.check(set.subject, {.expected = &set.expected, .confirm = false});
  if (outcome.verdict != failure.verdict) return unexplained;

  Investigation investigation({&checker_, 1}, set.subject, outcome, &set.expected);
  int steps = 0;
  investigation.shrink_to_root({allowed, [&] { return ++steps > kMostSteps || must_stop(); }});
  return {investigation.finding({}).cause, investigation.subject()};
}

}  // namespace tgauge::judge
