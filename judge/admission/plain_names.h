#pragma once

#include "ir/case/case.h"

namespace tgauge::judge {

/// Just the graph and the schedule, with our names for the author's. So no name can break a
/// compiler, or carry a message to one. Inputs and constants that nothing uses are left out.
Case with_plain_names(const Case& test_case);

}  // namespace tgauge::judge
