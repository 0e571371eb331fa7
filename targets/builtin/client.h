#pragma once

#include "targets/compiler.h"
#include "targets/options.h"

namespace tgauge::builtin {

/// Starts the built-in compiler for "loops", "cpu", "cuda" or "cuda-sim", with their options.
/// backends/worker/ is the other end.
std::unique_ptr<Compiler> start(const TargetOptions& options);

}  // namespace tgauge::builtin
