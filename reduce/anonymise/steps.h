#pragma once

#include "ir/case/schedule.h"
#include "reduce/anonymise/programs.h"

namespace tgauge::anonymising {

/// The steps, with the names that `plain` has where they have those of `graph`. A step that names
/// anything else goes.
std::vector<Step> renamed(const std::vector<Step>& steps, const Graph& graph, const Graph& plain,
                          const CounterNames& counters);

}  // namespace tgauge::anonymising
