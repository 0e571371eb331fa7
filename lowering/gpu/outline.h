#pragma once

#include "lowering/gpu/module.h"
#include "lowering/options.h"

namespace tgauge::gpu {

/// Without it, a GPU target interprets the loops.
inline constexpr Part kOutlining{Stage::Gpu};

/// Makes a kernel of each outermost nest, under the case's GPU steps, and plans their launches.
Module outlined(loops::Program program, const LoweringOptions& options);

}  // namespace tgauge::gpu
