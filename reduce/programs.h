#pragma once

#include "reduce/reducer.h"

namespace tgauge::reduction {

/// Shrinks a PyTorch program. Its steps change Python, so `options.smaller_program` proposes them.
Reduction reduce_program(Case failing, const ReduceOptions& options);

}  // namespace tgauge::reduction
