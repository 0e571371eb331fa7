#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/base/files.h"

/// Folders that a stranger's program writes to.
namespace tgauge::judge {

/// Lets the sandbox's user, who may not be us, change all in `folder`. No one else gets that far.
void open_up(const fs::path& folder);

/// What is wrong with the amount in `folders`, such as "wrote more than 64 MiB". It follows no
/// link, and takes back folders that have been closed to us.
std::optional<std::string> excess_in(const std::vector<fs::path>& folders, int64_t most_bytes);

/// Whether `folder` itself holds a link, which we would follow to where the program can't look.
bool holds_link(const fs::path& folder);

}  // namespace tgauge::judge
