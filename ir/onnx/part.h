#pragma once

#include "ir/case/case.h"

namespace tgauge {

/// `whole` with the graph `part`, which was cut from its own and has kept its values' names. If the
/// case still has its ONNX model, that is cut in the same places. The part then keeps the model's
/// own spelling, shape arithmetic and symbolic dims, by which compilers choose fusions and kernels.
/// Where a cut has no name in the model, the part has only its graph.
Case cut_from(const Case& whole, Graph part);

}  // namespace tgauge
