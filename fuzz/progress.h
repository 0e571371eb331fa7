#pragma once

#include <chrono>
#include <mutex>

#include "corpus/summary.h"

namespace tgauge {

/// What became of one case on one target.
struct Attempt {
  Graph graph;
  Outcome outcome;
  /// The id of the finding. Empty unless the case failed.
  std::string finding;
  /// For a PyTorch program, in place of the graph: the functions that it calls.
  std::set<std::string> functions;
};

/// What became of one case.
struct CaseResult {
  uint64_t index = 0;
  std::vector<Attempt> attempts;
  int64_t reference_runs = 0;
  TimeSpent time;
};

/// Hands out a stream's cases and counts those that come back. A case counts in one step, so any
/// copy of the stream can be resumed from. All jobs share one.
class Progress {
 public:
  /// `summary` has this invocation's targets, and nothing counted. `end` is the first case not to
  /// run.
  Progress(Stream stream, CampaignSummary summary, uint64_t end);

  /// Those that an earlier invocation left unfinished come first.
  std::optional<uint64_t> claim();
  void finish(const CaseResult& result);
  /// A job may reduce the failures of any case, so this time is counted apart from them.
  void add_reducing_time(double seconds);

  /// `seconds` is how long this invocation has run.
  Stream stream_at(double seconds);
  CampaignSummary summary_at(double seconds, double min_decided) const;
  /// Of this invocation's cases that passed on a target.
  Tally passes_on(size_t target) const;

 private:
  mutable std::mutex mutex_;
  Stream stream_;
  CampaignSummary summary_;
  /// For each target, its record among the stream's.
  std::vector<size_t> records_;
  std::vector<Tally> passes_;
  uint64_t end_;
  std::set<uint64_t> left_over_;
  double earlier_seconds_;
  /// Earlier invocations have run all the cases that this one was asked for.
  bool was_done_;
};

}  // namespace tgauge
