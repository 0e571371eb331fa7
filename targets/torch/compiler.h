#pragma once

#include "targets/compiler.h"
#include "targets/options.h"

namespace tgauge {

/// For "inductor", "inductor:OPTION" and "torch:BACKEND". They take graphs and PyTorch programs.
std::unique_ptr<Compiler> start_torch(const TargetOptions& options);

}  // namespace tgauge
