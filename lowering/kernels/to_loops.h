#pragma once

#include "ir/graph/graph.h"
#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge {

/// Gives each value of a graph of primitives a buffer with the same id, and each node that has
/// work to do a kernel.
loops::Program to_loops(const Graph& graph, const LoweringOptions& options);

}  // namespace tgauge
