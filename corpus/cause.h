#pragma once

#include <set>
#include <string>

#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// What the failures of one bug have in common once they are reduced.
struct Cause {
  Verdict verdict = Verdict::Mismatch;
  std::string symptom;
  /// Empty if the target can't tell.
  std::string culprit;
  /// The culprit is an optimisation, and not something that always runs.
  bool is_optimisation = false;
  std::set<std::string> ops;
  /// All else that reduction couldn't take away: "Pad mode=wrap", "Max on 64-bit integers",
  /// "Transpose into Gemm".
  std::set<std::string> traits;
  /// The reduced case fails in the same way with the second op of each pair in place of the first.
  std::set<std::pair<std::string, std::string>> stand_ins;

  /// Whether another reduced failure is this bug again.
  bool explains(const Cause& other) const;
  /// Whether a larger reduced failure needs this bug's trigger, and so follows from it: a wrong
  /// value that becomes a divisor, or a wrong kernel that constant folding calls.
  bool leads_to(const Cause& other) const;
  /// Whether a failure that hasn't been reduced has all that this bug needs.
  bool is_within(const Cause& unreduced) const;
  std::string text() const;
};

Cause cause_of(const Outcome& outcome, const Blame& blame, const Graph& graph);
/// The same, but where the case's graph is only a trace, it goes by the program. Which trips a loop
/// takes, and how we spell an op, are no part of a cause.
Cause cause_of(const Outcome& outcome, const Blame& blame, const Graph& graph, const Case& whole);

}  // namespace tgauge
