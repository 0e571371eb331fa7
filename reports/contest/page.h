#pragma once

#include "corpus/leaderboard.h"

namespace tgauge::contest {

std::string leaderboard_page(const Leaderboard& board);

}  // namespace tgauge::contest
