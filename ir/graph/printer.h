#pragma once

#include <string>

#include "ir/graph/graph.h"

namespace tgauge {

/// The graph for people to read: one value or node a line.
std::string to_string(const Graph& graph);

/// The first few elements, as "[1, 2, ...]".
std::string preview(const Tensor& tensor);

/// "node 3 (Div)", with the node's own name if it has one.
std::string describe_node(size_t position, std::string_view op, std::string_view name);
/// The same for a node of a graph. One without a name goes by that of its result.
std::string describe_node(const Graph& graph, size_t position);

}  // namespace tgauge
