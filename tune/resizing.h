#pragma once

#include <optional>

#include "ir/graph/graph.h"

namespace tgauge::tuning {

/// The same program with its long dims scaled by about `factor`, as far as its ops allow, and its
/// elements repeated to fill them. Nothing, if no dim can change.
std::optional<Graph> resized(const Graph& graph, double factor);

}  // namespace tgauge::tuning
