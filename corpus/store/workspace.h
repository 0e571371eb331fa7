#pragma once

#include <atomic>
#include <functional>

#include "ir/base/error.h"
#include "ir/base/files.h"

namespace tgauge {

/// A folder that one process at a time writes to, in steps that happen whole or not at all. What a
/// step has returned from is on the disk. Its own entries there have names that start with a dot.
class Workspace {
 public:
  /// Is given a path that doesn't exist yet, and makes a file or a folder of it.
  using Maker = std::function<void(const fs::path&)>;

  struct InUse : InputError {
    using InputError::InputError;
  };

  /// Makes the folder, and clears away what a killed writer left. Throws `InUse` if another process
  /// has it.
  explicit Workspace(fs::path folder);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const fs::path& folder() const { return folder_; }

  /// Puts what `make` makes at `place`, which is inside the folder, instead of what is there.
  /// Several threads may put at once, but only one may replace folders.
  void put(const fs::path& place, const Maker& make);
  void remove(const fs::path& place);

 private:
  void lock();
  fs::path new_stage();
  void restore_displaced() const;
  void replace_folder(const fs::path& made, const fs::path& place) const;

  fs::path folder_;
  int lock_ = -1;
  std::atomic<uint64_t> steps_ = 0;
};

/// Whether a search for content should pass over this entry of a workspace.
inline bool is_hidden(const fs::path& entry) { return entry.filename().string().starts_with('.'); }

}  // namespace tgauge
