#pragma once

#include "corpus/leaderboard.h"
#include "reports/terminal.h"

/// A contest on a terminal.
namespace tgauge::contest {

/// Nothing, for a hidden case.
std::string entry_text(const Leaderboard& board, const Entry& entry, const Style& style);
std::string admission_text(const Leaderboard& board);
std::string scores_text(const Leaderboard& board, const fs::path& folder, const Style& style);

/// "1.2 ms"
std::string seconds_text(double seconds);
/// Never rounds to 0% or 100%.
std::string share_text(double share);
/// "2" or "0.33"
std::string score_text(double score);

}  // namespace tgauge::contest
