#pragma once

#include "corpus/stream.h"

namespace tgauge {

/// What a target was found to lack.
struct Shortcomings {
  /// The ops that were left out.
  std::vector<std::string> lacking;
  /// What it lacks and has passed in earlier campaigns, such as "Erf on f64".
  std::vector<std::string> lost;
  /// The ops whose absence makes the campaign inconclusive.
  std::vector<std::string> gone;
  /// Ops of which there was no time to learn what it lacks.
  int64_t untried = 0;
};

struct TargetSummary : TargetRecord {
  Shortcomings shortcomings;
};

/// In seconds by the clock, summed over the jobs.
struct TimeSpent {
  /// Before the first case: starting targets, replaying findings, and learning what is supported.
  double starting = 0;
  /// The cases, their schedules and their enclosures.
  double generating = 0;
  double in_targets = 0;
  double comparing = 0;
  /// On failures, once they were found.
  double reducing = 0;

  TimeSpent& operator+=(const TimeSpent& other);
};

/// What some campaigns tried and found.
struct Totals {
  /// One that ran on several targets counts once.
  int64_t cases = 0;
  double seconds = 0;
  std::vector<TargetSummary> targets;
  std::vector<Finding> findings;
  /// Why finding nothing new says nothing of the targets. Empty if it does, or there is news.
  std::vector<std::string> doubts;

  /// Over all targets.
  Tally tally() const;
};

/// Of one invocation, but with the findings of earlier ones that still stand.
struct CampaignSummary : Totals {
  uint64_t seed = 0;
  uint64_t first_index = 0;
  /// Those of earlier invocations included.
  int64_t total_cases = 0;
  /// For a new stream: those in the folder that have another seed or shard, or other flags.
  int64_t other_streams = 0;
  /// The least `Tally::compared_share` of any target.
  double judged_share = 0;
  int64_t reference_runs = 0;
  TimeSpent time;
  std::vector<FixedFinding> fixed;
  /// Failures that there was no time to reduce. Their cases don't count yet.
  int64_t unreduced = 0;
  /// It stopped because the folder has as many findings as it may.
  bool is_full = false;
};

Totals totals_of(const CampaignRecord& record);

}  // namespace tgauge
