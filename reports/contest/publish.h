#pragma once

#include "corpus/leaderboard.h"
#include "ir/base/files.h"

namespace tgauge::contest {

/// Writes the leaderboard into `folder` as HTML, JSON and CSV.
void publish(const Leaderboard& board, const fs::path& folder);

}  // namespace tgauge::contest
