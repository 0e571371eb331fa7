#pragma once

#include "fuzz/generator/choices.h"
#include "fuzz/generator/policy.h"
#include "ir/case/case.h"

namespace tgauge {

/// Gives a generated case random schedule steps, and its values the names that those use. Nothing
/// here knows what is legal, so the pipeline's own checks are tested too.
void propose_steps(Case& generated, const Policy& policy, Processor processor, Choices& choose);

/// The same, with the choices that go with the case's origin.
void propose_steps(Case& generated, const Policy& policy, Processor processor);
Choices step_choices(uint64_t seed, uint64_t index);

}  // namespace tgauge
