#pragma once

#include "corpus/leaderboard.h"
#include "judge/rules.h"

namespace tgauge::judge {

/// Fills in the speed of each of the board's compiler scores, which have their correctness already.
void score_speeds(contest::Leaderboard& board, const Rules& rules);

}  // namespace tgauge::judge
