#pragma once

#include "corpus/leaderboard.h"
#include "ir/base/files.h"

namespace tgauge::contest {

/// Writes the leaderboard into `folder` as HTML, JSON and CSV.
void publish(const Leaderboard& board, const fs::path& folder);

/// Rejects a folder in which that, or the judge's journal, would replace some other file.
void check_results_folder(const fs::path& folder);

}  // namespace tgauge::contest
