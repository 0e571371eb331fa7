#pragma once

#include "ir/case/contract.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// The graph with values for the inputs `unbound`, on which it is defined and, if possible,
/// finite. Rejects a graph for which none are found.
Graph with_legal_inputs(const Graph& graph, const ValueIds& unbound, const Contract& contract);

/// Values that most models take, for one that can't be evaluated yet. Later recipes are duller.
inline constexpr int kHarmlessRecipes = 3;
Tensor harmless_values(const TensorType& type, std::string_view name, bool decides_path,
                       int recipe);

/// Nothing, if the graph has a defined result on its inputs.
std::optional<std::string> why_undefined(const Graph& graph, const Contract& contract);

}  // namespace tgauge
