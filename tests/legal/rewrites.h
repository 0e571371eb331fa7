#pragma once

#include <functional>
#include <vector>

#include "ir/case/contract.h"
#include "ir/graph/wire.h"

namespace tgauge::testing {

/// Another way to compute a node, as an optimiser or a kernel library might.
struct Rewrite {
  ValueIds operands;
  std::function<Wire(const Wires&)> formula;
  /// The formula is a kernel's own, so nothing in it is reassociated.
  bool is_kernel = false;
};

/// Those that the contract allows. They are written apart from the reference's forms.
std::vector<Rewrite> rewrites_of(const Graph& graph, const Node& node, const Contract& contract);

}  // namespace tgauge::testing
