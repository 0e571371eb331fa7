#pragma once

#include "ir/graph/graph.h"
#include "lowering/options.h"

namespace tgauge {

/// Applies the rules of rules.h to a graph of primitives until none fits, and drops dead code.
/// Unused inputs stay.
Graph simplify(const Graph& graph, const LoweringOptions& options);

/// The rules that `simplify` would try, in their order.
std::vector<std::string> rule_names(const LoweringOptions& options);

}  // namespace tgauge
