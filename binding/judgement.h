#pragma once

#include <string>

#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge::binding {

struct Judgement {
  Verdict verdict;
  /// For whoever reads a test's failure. Empty for a pass.
  std::string text;
  double decided = 0;
};

/// Judges a case's recorded answer as `tgauge check` does, under its own contract or `portable`.
/// With `doubts_half_sums`, an answer that only sums in halves explain is undecided.
Judgement judgement_of(const Case& answered, double min_decided, bool doubts_half_sums);

}  // namespace tgauge::binding
