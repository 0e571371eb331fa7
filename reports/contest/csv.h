#pragma once

#include <map>

#include "corpus/leaderboard.h"

namespace tgauge::contest {

/// The tables of a leaderboard, by file name.
std::map<std::string, std::string> csv_files(const Leaderboard& board);

}  // namespace tgauge::contest
