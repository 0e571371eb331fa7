#pragma once

#include <csignal>
#include <optional>
#include <span>
#include <string_view>

#include "ir/base/files.h"

namespace tgauge {

struct FileChange {
  fs::path path;
  /// Without any, the file is removed.
  std::optional<std::string_view> content;
  bool is_executable = false;
};

/// Ctrl-C waits while this lives, so that it can't strand a temporary file.
class HeldSignals {
 public:
  HeldSignals();
  ~HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

 private:
  sigset_t before_{};
};

/// Whether the path is a device, a pipe or an open descriptor, which is written to in place.
bool is_stream(const fs::path& path);

/// Makes all of the changes, or none: a failure leaves no temporary file and no new folder. Links
/// are written through, and a file that is replaced keeps its permissions.
void change_files(std::span<const FileChange> changes);

}  // namespace tgauge
