#pragma once

#include "ir/graph/graph.h"

namespace tgauge::reference {

/// A graph of ordinary nodes whose outputs are the results of the `Gradient` node. It repeats the
/// forward pass. Throws `UnsupportedError` if the way leads through a node that has no rule here.
Graph backward_graph(const Graph& graph, const Node& gradient);

}  // namespace tgauge::reference
