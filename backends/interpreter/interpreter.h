#pragma once

#include <vector>

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// Runs the program in order, taking none of its freedoms. An index outside its axis, a read of an
/// element that was never written, and such an element in an output are a `RunError`.
std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& inputs);

}  // namespace tgauge::loops
