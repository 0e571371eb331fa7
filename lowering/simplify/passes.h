#pragma once

#include "ir/graph/graph.h"
#include "lowering/options.h"

/// Passes over a graph of primitives. Each gives nothing if it finds nothing to do.
namespace tgauge {

inline constexpr Part kFolding{Stage::Simplified, "constant folding"};
inline constexpr Part kMerging{Stage::Simplified, "common subexpressions"};

std::optional<Graph> with_constants_folded(const Graph& graph, const LoweringOptions& options);
std::optional<Graph> with_equal_nodes_merged(const Graph& graph, const LoweringOptions& options);

}  // namespace tgauge
