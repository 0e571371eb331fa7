#pragma once

#include <span>

#include "check/failure.h"
#include "corpus/finding.h"
#include "ir/case/profile.h"

namespace tgauge {

struct InvestigationOptions {
  Profile profile;
  std::function<bool()> cancelled;
  /// Sees each smaller case that still fails.
  std::function<void(const Case&)> on_progress;
};

/// Takes one failing case to a finding. It uses all its checkers at once.
class Investigation {
 public:
  /// `failing` has its contract. Without `expected`, its enclosures are computed if they matter.
  Investigation(std::span<Checker> checkers, Case failing, Outcome outcome,
                const Expectations* expected = nullptr);

  const Case& subject() const { return subject_; }
  const Failure& failure() const { return failure_; }
  int64_t checks() const { return checks_; }

  /// Whether the failure shows in a few more runs of the case.
  bool can_be_repeated();

  /// Shrinks the case while it fails in the same way.
  void shrink(const InvestigationOptions& options);

  /// Shrinks the case, and then goes on with any deeper failure in it. Gives the case that the last
  /// reduction started from.
  Case shrink_to_root(const InvestigationOptions& options);

  /// Whether the failure goes when the reference stands in for the nodes of these ops.
  bool depends_on(const std::set<std::string>& ops);

  /// Of the part of the case that the failure is in.
  Cause cause() const;
  Finding finding(const Subject& subject) const;

 private:
  Checker& checker() const { return checkers_.front(); }
  /// A part of the case whose own failure accounts for this one: a node that gives the wrong shape
  /// makes the next one crash, and one optimisation has many ways to go wrong.
  std::optional<Investigation> deeper_failure(const InvestigationOptions& options);
  Case reduced(const InvestigationOptions& options, Likeness likeness);

  std::span<Checker> checkers_;
  Case subject_;
  int64_t original_nodes_;
  bool is_too_wide_ = false;
  Failure failure_;
  int64_t checks_ = 0;
};

}  // namespace tgauge
