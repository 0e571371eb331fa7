#pragma once

#include <string>

#include "ir/graph/graph.h"

namespace tgauge {

/// The graph for an adapter that translates it itself, in the JSON that
/// python/adapters/peers/program.py reads. Attributes are resolved, and each composite brings its
/// expansion, so an adapter needs to know only the primitives.
std::string program_json(const Graph& graph);

}  // namespace tgauge
