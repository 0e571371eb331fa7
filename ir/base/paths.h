#pragma once

#include "ir/base/files.h"

namespace tgauge {

/// Whether `path` is `folder` or below it, as both are spelled. Resolve links and ".." first.
inline bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path below = path.lexically_relative(folder);
  return !below.empty() && *below.begin() != "..";
}

}  // namespace tgauge
