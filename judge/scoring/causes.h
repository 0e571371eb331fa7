#pragma once

#include "corpus/leaderboard.h"
#include "judge/rules.h"

namespace tgauge::judge {

/// For each entry, the group of its failure on one compiler: an id such as "mismatch-sub-3f9a01c2",
/// or the name of one of the organiser's groups. Empty where it has no cause.
std::vector<std::string> cause_groups(const contest::Leaderboard& board, size_t compiler,
                                      const std::vector<Group>& corrections);

}  // namespace tgauge::judge
