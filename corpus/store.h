#pragma once

#include <optional>
#include <set>
#include <string>

#include "corpus/finding.h"

namespace tgauge {

/// Where one stream of cases has got to. A folder may hold several.
struct Bookmark {
  /// A fingerprint of the target, the policy and the shard.
  std::string settings;
  uint64_t seed = 0;
  uint64_t next_index = 0;
};

/// A campaign's folder. It is made when the first file is written.
///
///     campaign.json               a bookmark for each stream
///     findings/ID/case.json       the reduced case
///     findings/ID/original.json   the case as it was generated
///     findings/ID/finding.json    the verdict, the cause and the count
///     findings/ID/...             a report, a reproducer and an ONNX test, which others add
///     unreduced/SEED-INDEX.json   failing cases that are still being reduced
class Store {
 public:
  explicit Store(fs::path folder) : folder_(std::move(folder)) {}
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  const fs::path& folder() const { return folder_; }

  /// Makes the folder and keeps other campaigns out of it. Rejects one that is in use.
  void claim();

  /// The latest bookmark with these settings, and this seed if one is given.
  std::optional<Bookmark> find_bookmark(const std::string& settings,
                                        std::optional<uint64_t> seed) const;
  void save_bookmark(const Bookmark& bookmark);

  /// Keeps a generated case before anything is done with it that could fail.
  fs::path hold(const Case& failing);

  /// Lets go of a held case.
  void release(const Case& failing);

  /// Files a finding and sets its path. If its id is there already, the counts are added and the
  /// smaller case stays. Says whether that is this one.
  bool file(Finding& finding, const Case& original, bool adds_to_stored_count);
  void set_count(const std::string& id, int64_t count);

 private:
  std::vector<Bookmark> bookmarks() const;
  fs::path held_path(const Case& failing) const;

  fs::path folder_;
  int lock_ = -1;
};

/// Writes a finding's cases and record into `home`, and sets its path.
void write_finding(const fs::path& home, Finding& finding, const Case& original);

/// The findings under `folder`, however deep, in the order of their paths. They have their ids,
/// causes, targets and reduced cases.
std::vector<Finding> read_findings(const fs::path& folder);

}  // namespace tgauge
