#pragma once

#include "ir/case/contract.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// The graph with values for the inputs `unbound`, on which it is defined and, if possible,
/// finite. Rejects a graph for which none are found.
Graph with_legal_inputs(const Graph& graph, const ValueIds& unbound, const Contract& contract);

}  // namespace tgauge
