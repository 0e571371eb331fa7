#pragma once

#include <cstdint>
#include <vector>

#include "ir/base/files.h"

/// Folders that a stranger's program writes to.
namespace tgauge::judge {

/// Lets the sandbox's user, who may not be us, change all in `folder`. No one else gets that far.
void open_up(const fs::path& folder);

/// Even an empty file takes this much room.
inline constexpr int64_t kBytesPerFile = 4096;

/// Whether `folders` hold more than this, or nest very deep. It follows no link, and takes back
/// folders that have been closed to us.
bool hold_more_than(const std::vector<fs::path>& folders, int64_t most_bytes);

/// The same for the number of files on a tmpfs, whose size limits only what is in them.
bool has_more_files_than(const fs::path& mount, int64_t most_bytes);

/// Whether `folder` itself holds a link, which we would follow to where the program can't look.
bool holds_link(const fs::path& folder);

}  // namespace tgauge::judge
