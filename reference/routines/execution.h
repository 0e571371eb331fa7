#pragma once

#include <vector>

#include "reference/gradients/tape.h"
#include "reference/kernels/kernels.h"

namespace tgauge::reference {

/// The results of a `Loops` node, from running its statements one by one. With a tape, which must
/// know the operands, it also records what a gradient needs.
template <class Real>
std::vector<Enclosed<Real>> run_routine(const Task<Real>& task, Tape<Real>* tape = nullptr);

}  // namespace tgauge::reference
