#pragma once

#include "targets/compiler.h"
#include "targets/options.h"

namespace tgauge {

/// Runs nothing: its answer is the outputs stored with the run.
std::unique_ptr<Compiler> make_recorded(const TargetOptions& options);

}  // namespace tgauge
