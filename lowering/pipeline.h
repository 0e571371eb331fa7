#pragma once

#include "ir/graph/graph.h"
#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge {

/// A program at each stage of the built-in pipeline. All take the same inputs and give the same
/// outputs, in the same order.
struct Lowered {
  Graph primitives;
  Graph simplified;
  loops::Program program;
};

/// Never looks at the elements of an input.
Lowered lower(const Graph& graph, const LoweringOptions& options);

}  // namespace tgauge
