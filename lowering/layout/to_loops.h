#pragma once

#include "ir/graph/graph.h"
#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge {

/// Without it, a Transpose, a Slice and an Expand are copies.
inline constexpr Part kViews{Stage::Layouts, "views"};

/// Gives each value of a graph of primitives a buffer in its layout, and each node that has work to
/// do a kernel.
loops::Program to_loops(const Graph& graph, const LoweringOptions& options);

}  // namespace tgauge
