#pragma once

#include <functional>

#include "ir/case/case.h"
#include "reference/reference.h"

namespace tgauge {

/// Some neighbouring nodes of a deep graph, as a program of its own. What enters it has the
/// reference's rounded values, and only what leaves it is an output.
struct Slice {
  Graph graph;
  Expectations expected;
  /// The nodes' positions in the deep graph.
  std::vector<size_t> positions;
};

/// Cuts a graph into overlapping windows, each as long as its enclosures stay narrow. Opaque nodes
/// are in none. It stops when `visit` returns false. Throws `Undefined`.
void visit_windows(const Graph& graph, const Contract& contract,
                   const std::function<bool(Slice, double share_done)>& visit);

}  // namespace tgauge
