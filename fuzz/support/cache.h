#pragma once

#include <map>
#include <optional>
#include <string>

#include "ir/base/files.h"
#include "ir/case/gaps.h"
#include "targets/compiler.h"

/// What is kept of a target in the user's cache folder. Campaigns work without it, so a file that
/// can't be read or written is passed over.
namespace tgauge::support {

/// What has been learned of one build of a compiler. Nothing is kept of a target that can't tell
/// one build from the next.
class Cache {
 public:
  Cache(const std::string& name, const Compiler& compiler);

  std::optional<Gaps> load() const;
  void save(const Gaps& gaps) const;

 private:
  /// Empty if nothing is kept.
  fs::path file_;
};

using DTypesByOp = std::map<std::string, DTypeSet, std::less<>>;

/// The ops and dtypes of the cases that any build of a compiler has passed.
class History {
 public:
  explicit History(const std::string& name);

  DTypesByOp load() const;
  void add(const DTypesByOp& passed) const;

 private:
  /// Empty if nothing is kept.
  fs::path file_;
};

}  // namespace tgauge::support
