#pragma once

#include "backends/codegen/module.h"

namespace tgauge::cpu {

/// A `codegen::ParallelFor` for code that runs under `faulting_address`. A fault in any thread
/// counts as the caller's.
void run_in_threads(codegen::Task task, void* shared, int64_t extent);

}  // namespace tgauge::cpu
