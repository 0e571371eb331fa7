#pragma once

#include <vector>

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// Runs the program on one thread, with the lanes of a vector in step. An index outside its axis, a
/// read of an element that was never written, such an element in an output, and a race between
/// the iterations of a parallel loop are a `RunError`.
std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& inputs);

}  // namespace tgauge::loops
