#pragma once

#include <optional>

#include "ir/graph/graph.h"
#include "reports/html/markup.h"

namespace tgauge {

/// The graph as boxes and arrows, with the output at position `wrong_output` marked.
html::Markup graph_drawing(const Graph& graph, std::optional<size_t> wrong_output);

}  // namespace tgauge
