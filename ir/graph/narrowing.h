#pragma once

#include "ir/graph/graph.h"

namespace tgauge {

/// A graph whose one output is the element `index` of `output`, in a tensor of the same rank. It
/// leaves out as much of the other elements' work as the ops on the way allow.
Graph around_element(const Graph& graph, ValueId output, const Ints& index);

}  // namespace tgauge
