#pragma once

#include <vector>

#include "reference/interpreter.h"

namespace tgauge::reference {

/// The results of a `Gradient` node. `forward` must still hold all that its operands depend on.
template <class Real>
std::vector<Enclosed<Real>> gradients(Interpreter<Real>& forward, const Node& node);

}  // namespace tgauge::reference
