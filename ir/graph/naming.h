#pragma once

#include "ir/graph/graph.h"

/// The names by which schedule steps find values.
namespace tgauge {

/// The same graph, with each value called what `value_names` calls it.
Graph with_names(const Graph& graph);

/// The graph in primitives alone. A composite's results keep their names, and the values on the way
/// to `y` are called `y.0`, `y.1` and so on.
Graph named_primitives(const Graph& graph);

}  // namespace tgauge
