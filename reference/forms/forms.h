#pragma once

#include <functional>
#include <vector>

#include "ir/case/contract.h"
#include "ir/graph/wire.h"

namespace tgauge::reference {

/// Another way in which a form lets a compiler compute a node. Its result is legal too.
struct Formula {
  Form form;
  /// Values of the graph up to and including the node's own result.
  ValueIds operands;
  std::function<Wire(const Wires&)> build;
};

std::vector<Formula> other_forms(const Graph& graph, const Node& node, const Contract& contract);

/// A formula as a graph of its own, with an input for each operand and a result of `shape`.
Graph graph_of(const Formula& formula, const Graph& graph, const Shape& shape);

/// The contract under which a formula's own nodes run. Forms of one term don't nest.
Contract contract_within(const Formula& formula, const Contract& contract);

/// For a cast back from a wider float, the value that went in, and else `kOmitted`. Compilers drop
/// such pairs, so a region goes on through them.
ValueId round_trip_source(const Graph& graph, const Node& node);

}  // namespace tgauge::reference
