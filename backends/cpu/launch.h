#pragma once

#include <vector>

#include "backends/codegen/module.h"

namespace tgauge::cpu {

/// Runs a program's machine code, and throws a `RunError` if it misuses memory.
///
/// A storage can touch only one of its guard pages at a time, and any poison might be a true
/// result. So the code runs twice: against the end guards with one poison, then against the start
/// guards with another. Correct code can't tell the two runs apart.
std::vector<Tensor> launch(const loops::Program& program, codegen::Entry entry,
                           const std::vector<Tensor>& inputs);

/// The seconds that each of several runs takes, after one that warms the caches.
std::vector<double> time_runs(const loops::Program& program, codegen::Entry entry,
                              const std::vector<Tensor>& inputs);

}  // namespace tgauge::cpu
