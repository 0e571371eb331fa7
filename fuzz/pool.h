#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "corpus/store/store.h"
#include "targets/results.h"

namespace tgauge {

/// The cases that a campaign with feedback mutates: its seeds, and those with which the compiler
/// did something rare. All jobs share one.
///
/// Each is on the disk before it is used, with the number of the first case that may be made from
/// it. So the folder settles every case, however the jobs took turns and wherever a kill came.
class Pool {
 public:
  /// Loads what the stream has kept so far.
  Pool(Store& store, const Stream& stream);

  /// Adds those that it doesn't have yet.
  void add_seeds(const std::vector<Case>& seeds);
  /// Keeps a case that has passed, if one of its features has few kept cases, or only larger ones.
  void offer(const Case& test_case, const Features& features);
  /// Null for a case that is generated afresh.
  const Case* parent_of(uint64_t index);

 private:
  struct Entry {
    Case test_case;
    uint64_t first_use;
  };

  /// The kept cases with the features that one case was the first to show.
  struct Family {
    /// Its share of the mutants, added to those of all earlier families.
    int64_t shares_so_far;
    /// In the order of their first use.
    std::vector<const Entry*> members;
  };

  struct FeatureRecord {
    size_t family;
    int cases = 0;
    size_t fewest_nodes = SIZE_MAX;
  };

  bool wants(const std::string& feature, const Graph& graph) const;
  void keep(const Case& test_case, uint64_t first_use, const Features& wanted);
  void enter(Entry entry, const Features& features);

  Store& store_;
  fs::path folder_;
  uint64_t seed_;
  uint64_t lag_;

  std::mutex mutex_;
  /// In the order of their first use. An entry never moves or changes.
  std::deque<Entry> entries_;
  std::vector<Family> families_;
  std::unordered_map<std::string, FeatureRecord> features_;
  /// No case from here on has been made yet.
  uint64_t first_unmade_;
  size_t next_file_ = 0;
};

}  // namespace tgauge
