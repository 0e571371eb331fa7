#pragma once

#include <functional>
#include <vector>

#include "ir/case/contract.h"
#include "ir/graph/wire.h"

namespace tgauge::reference {

/// Another formula by which a term lets a compiler compute a node. Its result is legal too.
struct Form {
  Term term;
  /// Values of the graph up to and including the node's own result.
  ValueIds operands;
  std::function<Wire(const Wires&)> build;
};

std::vector<Form> other_forms(const Graph& graph, const Node& node, const Contract& contract);

/// For a cast back from a wider float, the value that went in, and else `kOmitted`. Compilers drop
/// such pairs, so a region goes on through them.
ValueId round_trip_source(const Graph& graph, const Node& node);

}  // namespace tgauge::reference
