#pragma once

#include <span>

#include "corpus/finding.h"
#include "ir/case/profile.h"
#include "triage/failure.h"

namespace tgauge {

struct InvestigationOptions {
  /// Every candidate stays inside it.
  Profile profile;
  /// Once this returns true, the reduction ends with its best case so far.
  std::function<bool()> cancelled;
  /// Is called with each smaller case that still fails.
  std::function<void(const Case&)> on_progress;
};

/// Takes one failing case to a finding: it blames, reduces and names the cause. With several
/// checkers, it tries that many candidates at once. The case must have its contract set.
class Investigation {
 public:
  /// For a failure that `find_blame` has returned.
  Investigation(std::span<Checker> checkers, Case failing, Failure failure);
  /// Finds the blame first, and computes the case's enclosures if that needs them.
  Investigation(std::span<Checker> checkers, Case failing, Outcome outcome);

  /// The smallest case so far.
  const Case& test_case() const { return case_; }
  const Failure& failure() const { return failure_; }
  /// How many candidates the reductions have tried.
  int64_t checks() const { return checks_; }

  /// Whether the failure has shown in another run of the case. A flaky one gets more tries now.
  bool can_be_repeated();

  /// Shrinks the case while it fails in the same way.
  void shrink(const InvestigationOptions& options);

  /// Shrinks the case, and then goes on with any deeper failure in it. Returns the case that the
  /// last reduction started from.
  Case shrink_to_root(const InvestigationOptions& options);

  /// Blames the finer parts of the compiler. It is the last step, for a case that is small.
  void refine_blame();

  /// Tries each op's siblings in its place, if the case is small. It is for a reduced case.
  void find_stand_ins(const Profile& profile);

  /// Whether the failure goes away when the reference's values replace the nodes of these ops.
  bool depends_on(const std::set<std::string>& ops);

  /// The cause, going by only the nodes that the wrong output depends on.
  Cause cause() const;
  Finding finding(const TargetSetup& setup) const;

 private:
  Checker& checker() const { return checkers_.front(); }
  /// Looks for a part of the case whose own failure accounts for this one. A node that gives the
  /// wrong shape makes the next one crash, and one optimisation has many ways to go wrong.
  std::optional<Investigation> deeper_failure(const InvestigationOptions& options);
  Case reduced(const InvestigationOptions& options, Likeness likeness);

  std::span<Checker> checkers_;
  Case case_;
  int64_t original_nodes_;
  /// The enclosures of the first case decided none of its output elements.
  bool is_too_wide_ = false;
  Failure failure_;
  int64_t checks_ = 0;
  decltype(Cause::stand_ins) stand_ins_;
};

/// Starts from the part in which a whole model's failure was found, if there is one. The case is a
/// plain graph if that fails too, and else the model with its runs.
Investigation investigation_of(std::span<Checker> checkers, const Case& whole,
                               const Outcome& outcome);

/// The cause that a finding of this case would have if it weren't reduced any further.
Cause cause_of_failure(Checker& checker, Case failing, Outcome outcome);

}  // namespace tgauge
