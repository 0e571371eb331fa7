#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "corpus/cause.h"
#include "ir/base/files.h"
#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// The compiler that a case ran on, in the words that replay it.
struct Subject {
  std::string target;
  std::string fault;
  std::string baseline;
  /// The limits, as given, where they aren't the defaults.
  std::vector<std::string> limit_flags;
};

/// One cause of failure, with its smallest case.
struct Finding {
  std::string id;
  Cause cause;
  Subject subject;
  /// The target's, if it gives one.
  std::string version;
  Outcome outcome;
  /// The failure comes and goes on the same case.
  bool flaky = false;
  Case reduced;
  /// The reduced case's file.
  fs::path path;
  int64_t original_nodes = 0;
  /// Of the case at `path`, which may be an earlier and smaller one than `reduced`.
  int64_t nodes = 0;
  /// The failing cases that came down to this cause.
  int64_t count = 1;
  /// The user has seen it before.
  bool known = false;
};

/// A finding that the user had seen, and whose case no longer fails.
struct FixedFinding {
  std::string id;
  fs::path path;
};

/// A folder's name, such as "mismatch-sub-3f9a01c2".
std::string id_of(const Finding& finding);

/// The flags of `tgauge check` and `tgauge reduce` that name the subject, ready for a shell.
std::string subject_flags(const Subject& subject);

/// The lower-case names of the graph's first few ops, for a file name.
std::string slug_of(const Graph& graph);

/// FNV-1a, as hexadecimal digits. Ids are made of it, so it must never change.
std::string fingerprint(std::string_view text);

/// What a campaign has tried and found.
struct Tally {
  int64_t cases = 0;
  std::array<int64_t, kVerdictNames.size()> verdicts{};
  int64_t nodes = 0;
  int64_t elements = 0;
  int64_t decided_elements = 0;
  /// The sum of each case's decided share.
  double judged = 0;
  std::map<std::string_view, int64_t> ops;
  /// Why cases were unsupported, without the details.
  std::map<std::string, int64_t> refusals;
  std::array<int64_t, kAllDTypes.size()> dtypes{};
  /// For each part of the compiler that reports: the steps that it applied or the cases that it
  /// rewrote, and the steps that it refused.
  struct Uses {
    int64_t applied = 0;
    int64_t refused = 0;
  };
  std::map<std::string, Uses> parts;

  void add(const Graph& graph, const Outcome& outcome);
  int64_t count(Verdict verdict) const { return verdicts[static_cast<size_t>(verdict)]; }
  int64_t failures() const;
  /// The share of the work that was judged, with each case counting the same.
  double judged_share() const { return cases == 0 ? 0 : judged / static_cast<double>(cases); }
};

struct CampaignSummary {
  Subject subject;
  std::string contract;
  uint64_t seed = 0;
  uint64_t first_index = 0;
  double seconds = 0;
  Tally tally;
  std::vector<Finding> findings;
  std::vector<FixedFinding> fixed;
  /// The time that went into failures once they were found, summed over the jobs.
  double reducing_seconds = 0;
  /// The target's, if it gives one.
  std::string version;
  /// The ops that were left out, because the target lacks them.
  std::vector<std::string> lacking;
  /// What its previous version had, and it lacks.
  std::vector<std::string> lost;
  /// Ops of which there was no time to learn what it lacks.
  int64_t untried = 0;
};

}  // namespace tgauge
