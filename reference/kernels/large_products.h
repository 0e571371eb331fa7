#pragma once

#include <optional>

#include "ir/graph/graph.h"
#include "reference/kernels/kernels.h"

namespace tgauge::reference {

/// A MatMul or a convolution as a few products of midpoints, radii and magnitudes, which go through
/// the BLAS. Its enclosures contain those of the op's own kernel. Returns `nullopt` for any other
/// node, and for one that is small, has a fixed order, or meets values that may not be finite.
std::optional<Enclosed<double>> large_product(Interpreter<double>& interpreter, const Node& node);

}  // namespace tgauge::reference
