#pragma once

#include "corpus/leaderboard.h"
#include "judge/rules.h"

namespace tgauge::judge {

/// Fills in the scores, from the board's compilers and entries.
void score(contest::Leaderboard& board, const std::vector<std::string>& authors,
           const Rules& rules);

}  // namespace tgauge::judge
