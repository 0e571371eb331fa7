#pragma once

#include "ir/graph/graph.h"

/// How a whole model falls into the parts that its authors think of.
namespace tgauge {

struct Layer {
  /// Such as "/encoder/layer.3", or "nodes 20 to 39".
  std::string name;
  /// By position.
  std::vector<bool> has_node;
};

/// At most two dozen. It goes by the paths in the nodes' names, where exporters have left any.
std::vector<Layer> layers_of(const Graph& graph);

/// For each value, by id: whether it depends on constants alone, so that a compiler could fold it.
std::vector<bool> foldable_values(const Graph& graph);

/// The positions of all nodes. Work on weights moves up to its first use, so that the nodes of a
/// pattern are neighbours.
std::vector<size_t> neighbourly_order(const Graph& graph);

}  // namespace tgauge
