#pragma once

#include "reference/forms/forms.h"

namespace tgauge::reference {

/// When an evaluation may forget each value of a graph. Other forms may read earlier values than a
/// node's own operands, so they are found first.
struct Lifetimes {
  /// Whether a backward pass reads the values of the forward pass.
  enum class Gradients : uint8_t { ReadValues, Recompute };

  Lifetimes(const Graph& graph, const Contract& contract, Gradients gradients);

  /// By the node's position.
  std::vector<std::vector<Formula>> forms;
  /// By position: the values that no later node needs.
  std::vector<ValueIds> expiring;
};

}  // namespace tgauge::reference
