#pragma once

#include "corpus/leaderboard.h"
#include "judge/rules.h"

/// Which results all the scores are made of.
namespace tgauge::judge {

/// A timeout that doesn't come again says more of the machine than of the compiler.
inline bool counts_as_failure(const contest::Result& result, const Scoring& rules) {
  return result.failed() &&
         (!result.flaky || (rules.flaky_counts && result.verdict != Verdict::Timeout));
}

/// Nobody gains by breaking their own compiler, or by feeding it what it can do.
inline bool counts_for(const contest::Entry& entry, const contest::Compiler& compiler) {
  return entry.admitted && compiler.problem.empty() &&
         (entry.is_hidden() || entry.author != compiler.author);
}

}  // namespace tgauge::judge
