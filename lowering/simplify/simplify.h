#pragma once

#include "ir/graph/graph.h"
#include "lowering/options.h"

/// The graph rewrites. Unused inputs stay through all of them.
namespace tgauge {

/// Turns dequantise-op-quantise groups into work on integers. The graph may have composites.
Graph fuse_quantised_groups(const Graph& graph, const LoweringOptions& options);

enum class EqualNodes : uint8_t { Merge, Keep };

/// For a graph of primitives: folds constants, merges equal nodes and applies the rules until none
/// of that changes anything, and drops dead code.
Graph simplify(const Graph& graph, const LoweringOptions& options,
               EqualNodes equal_nodes = EqualNodes::Merge);

/// What these two would try, in their order.
std::vector<Part> graph_parts(Fault fault);

}  // namespace tgauge
