#pragma once

#include <optional>
#include <string>

#include "ir/base/files.h"
#include "ir/case/gaps.h"

namespace tgauge::support {

/// What has been learned of each version of one target. It can all be learned again, so a file that
/// can't be read or written is passed over. Nothing is kept of a target without a version.
class Cache {
 public:
  Cache(const std::string& target, std::string version, const std::string& revision);

  std::optional<Gaps> current() const;
  /// Of the version that was learned last before this one.
  std::optional<Gaps> previous() const;
  void save(const Gaps& gaps) const;

 private:
  std::string version_;
  /// Empty if nothing is kept.
  fs::path file_;
};

}  // namespace tgauge::support
