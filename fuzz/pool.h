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
  /// Keeps a case that has passed, if few kept ones have one of its features.
  void offer(const Case& test_case, const Features& features);
  /// Null for a case that is generated afresh.
  const Case* parent_of(uint64_t index);

 private:
  struct Entry {
    Case test_case;
    uint64_t first_use;
  };

  void keep(const Case& test_case, uint64_t first_use, const Features& rare);

  Store& store_;
  fs::path folder_;
  uint64_t seed_;
  uint64_t lag_;

  std::mutex mutex_;
  /// In the order of their first use. An entry never moves or changes.
  std::deque<Entry> entries_;
  std::unordered_map<std::string, int> cases_with_;
  /// No case from here on has been made yet.
  uint64_t first_unmade_;
  size_t next_file_ = 0;
};

}  // namespace tgauge
