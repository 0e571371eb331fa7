#pragma once

#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

/// Shrinks each local tensor of a loop program to the copies that the schedule has left alive at
/// once, as a local buffer of the loop whose iterations have those to themselves.
void fold_copies(Program& program, const LoweringOptions& options);

}  // namespace tgauge::loops
