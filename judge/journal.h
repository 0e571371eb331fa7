#pragma once

#include <map>
#include <mutex>

#include "backends/worker/descriptor.h"
#include "corpus/leaderboard.h"
#include "ir/base/files.h"

namespace tgauge::judge {

/// The results so far, one a line, so that an interrupted contest resumes. A result's key is made
/// of all that it depends on, so a changed entry or rule finds none. All jobs share one.
class Journal {
 public:
  /// A new one gets `seed`, or else a drawn one. A given seed replaces the stored one.
  Journal(fs::path file, std::optional<uint64_t> seed);

  uint64_t seed() const { return seed_; }

  std::optional<contest::Result> find(const std::string& key) const;
  /// Gives the result that stands, which is an earlier one if it says as much.
  contest::Result add(const std::string& key, const contest::Result& result);

 private:
  /// Gives the length of the whole lines, and the last seed among them.
  std::pair<int64_t, std::optional<uint64_t>> read();
  void append(const std::string& line);

  fs::path file_;
  Descriptor descriptor_;
  uint64_t seed_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, contest::Result> results_;
};

}  // namespace tgauge::judge
