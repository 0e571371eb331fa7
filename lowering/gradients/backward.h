#pragma once

#include "ir/graph/graph.h"
#include "lowering/options.h"

namespace tgauge {

/// Nothing with a gradient runs without it. It is a part all the same, so that it can be blamed.
inline constexpr Part kDifferentiation{Stage::Gradients};

/// The graph with a backward pass in the place of its `Gradient` node. All its other nodes are
/// primitives or loop programs. What is added for the value `y` is called `y.back.0` and so on, but
/// for the gradients themselves.
Graph differentiated(const Graph& graph, const LoweringOptions& options);

}  // namespace tgauge
