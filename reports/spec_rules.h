#pragma once

#include <string_view>
#include <vector>

#include "ir/graph/graph.h"

namespace tgauge {

/// What ONNX's specification says of the graph's ops and of the attributes that they have, in our
/// own words. Ops whose name says it all have no sentence.
std::vector<std::string_view> spec_rules(const Graph& graph);

}  // namespace tgauge
