#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "corpus/tally.h"

namespace tgauge {

/// In seconds since 1970.
double unix_time();

/// Takes the cases whose index leaves `index` when divided by `count`.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  bool operator==(const Shard&) const = default;
};

/// How a stream's cases fared on one version of one of its targets.
struct TargetRecord {
  TargetSetup setup;
  /// The target's, if it gives one.
  std::string version;
  std::string contract;
  Tally tally;
  /// A fingerprint of the compiler's build. Empty if that may have changed unseen.
  std::string identity;
};

/// The failing cases of one stream that came down to one finding.
struct Sighting {
  int64_t count = 0;
  /// When the first came, in seconds since 1970.
  double first_time = 0;
};

/// A stream's totals at one moment.
struct Sample {
  /// In seconds since 1970.
  double time = 0;
  /// For which it had run by then, over all its invocations.
  double seconds = 0;
  int64_t cases = 0;
};

/// The cases of one seed, one shard and one choice of targets and limits, and how far they have
/// got. Its counts hold each finished case exactly once, however often the campaign was killed.
struct Stream {
  static constexpr size_t kMostSamples = 512;

  /// A fingerprint of the targets, their contracts and the limits on the generator.
  std::string settings;
  uint64_t seed = 0;
  Shard shard;

  /// The shard's cases before this one are finished, apart from `unfinished`.
  uint64_t next_index = 0;
  std::set<uint64_t> unfinished;

  std::vector<TargetRecord> targets;
  /// By the finding's id.
  std::map<std::string, Sighting> sightings;
  /// Oldest first. Each invocation adds one as it starts and one as it ends.
  std::vector<Sample> timeline;

  int64_t cases() const;
  double seconds() const { return timeline.empty() ? 0 : timeline.back().seconds; }
  uint64_t first_unfinished() const {
    return unfinished.empty() ? next_index : *unfinished.begin();
  }
  bool has_cases_of(const Stream& other) const {
    return settings == other.settings && seed == other.seed && shard == other.shard;
  }

  /// The shard's first case from `next_index` on, if it is below `end`.
  std::optional<uint64_t> next_of_shard(uint64_t end) const;
  /// Thins the timeline evenly once it is full.
  void add_sample(const Sample& sample);
};

/// What came of running a finding's case again.
struct Retest {
  bool passes = false;
  double time = unix_time();
};
/// The latest of each, by `case_key`.
using Retests = std::map<std::string, Retest>;

/// Keeps the later of two.
void add_retests(Retests& retests, const Retests& more);
bool passed_last(const Finding& finding, const Retests& retests);

/// All that a campaign's folder holds.
struct CampaignRecord {
  std::vector<Stream> streams;
  /// By id. Each count is the sum over the streams and single cases that it came from.
  std::vector<Finding> findings;
  /// Of its own findings, and of those that it was told are known.
  Retests retests;
};

}  // namespace tgauge
