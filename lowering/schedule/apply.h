#pragma once

#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

Part part_of(StepKind kind);

/// Applies or refuses each of the steps that belong to `stage`. Says whether any was applied.
bool apply_steps(Program& program, Stage stage, const LoweringOptions& options);

}  // namespace tgauge::loops
