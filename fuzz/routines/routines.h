#pragma once

#include "fuzz/generator/draft.h"

namespace tgauge::routines {

/// The rule for a `Loops` node.
void add_loop_program(Draft& draft);

}  // namespace tgauge::routines
