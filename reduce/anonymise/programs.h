#pragma once

#include <map>
#include <set>

#include "ir/routine/routine.h"
#include "reduce/anonymise/draws.h"

namespace tgauge::anonymising {

/// The tensors whose elements reach an index or a loop's bound.
std::set<size_t> position_tensors(const routine::Routine& program);

/// Whether the pipeline would give a loop this name anyway, as it does "i0" or "r1o".
bool is_plain_loop_name(std::string_view name);

struct PlainProgram {
  routine::Routine program;
  /// The numbers that stay, as text.
  std::set<std::string> common_numbers;
  std::set<std::string> positions;
};

/// New names for counters, by their old ones. All of a case's programs share them.
using CounterNames = std::map<std::string, std::string>;

/// With new names, and new numbers wherever they don't decide on a position.
PlainProgram redrawn(routine::Routine program, CounterNames& counters, Random& random);

}  // namespace tgauge::anonymising
