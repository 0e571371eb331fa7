#pragma once

#include "check/checker.h"
#include "corpus/leaderboard.h"
#include "judge/admission/admitted.h"
#include "judge/compilers/entered.h"

namespace tgauge::judge {

/// Runs admitted cases on one compiler. One object serves one job.
class CaseRunner {
 public:
  /// For one of the organiser's compilers.
  explicit CaseRunner(Checker checker) : checker_(std::move(checker)) {}
  /// For an entered compiler.
  CaseRunner(const Package& package, const Sandbox& sandbox, const Rules& rules);

  /// Changes whenever the compiler does. Returns `nullopt` if it could change unseen.
  std::optional<std::string> identity();
  std::string version() const { return checker_.capabilities().version; }

  /// Compiles the case once and checks each of its runs, until one fails. If the case can be timed,
  /// its fresh runs take turns until there have been `timed_runs`. A failure is repeated, to see
  /// whether it is flaky.
  contest::Result run_case(const Admitted& admitted, int64_t timed_runs);

  /// Reduces the run that failed, within a fixed number of steps or until `must_stop`. Returns the
  /// cause and the reduced case.
  std::pair<Cause, Case> find_cause(const Admitted& admitted, const contest::Result& failure,
                                    const Profile& allowed, const std::function<bool()>& must_stop);

 private:
  struct TimedOutcome {
    Outcome outcome;
    double seconds;
  };
  TimedOutcome check_run(Executable& executable, const Admitted& admitted, size_t number);
  contest::Result compile_and_run(const Admitted& admitted, int64_t timed_runs);

  Checker checker_;
  /// The checker's compiler if that is an entered one, and otherwise null.
  EnteredCompiler* entered_ = nullptr;
};

}  // namespace tgauge::judge
