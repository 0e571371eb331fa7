#pragma once

#include "corpus/leaderboard.h"

namespace tgauge::contest {

/// Nothing, for a hidden case.
std::string entry_line(const Leaderboard& board, const Entry& entry);
/// The last line after admission alone.
std::string admission_line(const Leaderboard& board);
/// The last line of a contest.
std::string scores_line(const Leaderboard& board);

/// The scores, and every result of every case.
std::string leaderboard_json(const Leaderboard& board);

}  // namespace tgauge::contest
