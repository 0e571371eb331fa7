#pragma once

#include "ir/graph/graph.h"

namespace tgauge {

/// Checks a graph at a stage boundary: order, types and outputs. A failure is an `InternalError`.
void verify(const Graph& graph);

/// Rejects a user's graph that is too large as a whole.
void check_limits(const Graph& graph);

}  // namespace tgauge
