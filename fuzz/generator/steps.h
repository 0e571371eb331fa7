#pragma once

#include "fuzz/generator/policy.h"
#include "ir/case/case.h"

namespace tgauge {

/// Gives a generated case random schedule steps, and its values the names that those use. Nothing
/// here knows what is legal, so the pipeline's own checks are tested too.
void propose_steps(Case& generated, const Policy& policy, Processor processor);

}  // namespace tgauge
