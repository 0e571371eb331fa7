#pragma once

#include <set>
#include <string>
#include <vector>

#include "corpus/cause.h"
#include "ir/base/files.h"
#include "ir/case/case.h"

/// Choosing the fewest cases of a corpus that exercise all that the whole of it does.
namespace tgauge {

/// What a case exercises: "Conv on f16", "Transpose into Gemm.0", "step tile".
using CaseFeatures = std::set<std::string>;

CaseFeatures features_of(const Case& test_case);
/// What a target did with a case.
CaseFeatures features_of(const Outcome& outcome);

struct Candidate {
  fs::path path;
  CaseFeatures features;
  /// Of two cases that serve alike, the one with fewer stays.
  int64_t nodes = 0;
  /// It stays whatever the others cover.
  bool is_pinned = false;
};

struct Selection {
  /// Both are sorted.
  std::vector<fs::path> kept;
  std::vector<fs::path> dropped;
  int64_t features = 0;
  /// False if the search for fewer cases was cut short.
  bool is_smallest = false;
};

Selection select_cases(std::vector<Candidate> candidates);

/// Rejects a place for the copy of `corpus` that holds anything, or lies inside the corpus.
void check_copy_destination(const fs::path& corpus, const fs::path& out);

/// Copies the contents of `corpus`, less the dropped cases. `out` appears whole or not at all.
void copy_selection(const fs::path& corpus, const Selection& selection, const fs::path& out);

}  // namespace tgauge
