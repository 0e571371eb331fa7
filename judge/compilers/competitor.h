#pragma once

#include "check/checker.h"
#include "corpus/leaderboard.h"
#include "judge/admission/admitted.h"
#include "judge/compilers/entered.h"

namespace tgauge::judge {

/// One compiler, as one job has it.
class Competitor {
 public:
  /// One of the organiser's.
  explicit Competitor(const CheckerOptions& options) : checker_(options) {}
  Competitor(const Package& package, const Sandbox& sandbox, const Rules& rules);

  /// Changes whenever the compiler does. Returns `nullopt` if it could change unseen.
  std::optional<std::string> identity();
  std::string version() const { return checker_.capabilities().version; }

  /// Compiles the case and checks a run on each set of inputs, until one fails. `timed_runs` of
  /// them are on fresh inputs.
  contest::Result try_case(const Admitted& admitted, int64_t timed_runs);

  /// Reduces a failure, within a fixed number of checks or until `must_stop`.
  std::pair<Cause, Case> investigate(const InputSet& set, const contest::Result& failure,
                                     const Profile& allowed,
                                     const std::function<bool()>& must_stop);

 private:
  struct Step {
    Outcome outcome;
    double seconds;
  };
  Step run(Executable& executable, const InputSet& set);
  contest::Result attempt(const Admitted& admitted, int64_t timed_runs);

  Checker checker_;
  /// The checker's target, if that is one.
  EnteredCompiler* entered_ = nullptr;
};

}  // namespace tgauge::judge
