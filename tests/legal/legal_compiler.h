#pragma once

#include <optional>
#include <vector>

#include "fuzz/generator/choices.h"
#include "ir/case/contract.h"
#include "ir/graph/graph.h"

namespace tgauge::testing {

/// Scales every element of one node's first result.
struct PlantedError {
  size_t node;
  double factor;
};

/// Runs a graph as some compiler within the contract might: with random summation orders, FMA,
/// wider intermediates, flushing, reassociation, rewrites, and function errors at their limits.
/// It borrows indexing and integer arithmetic from the reference, and no rounding.
std::vector<Tensor> run_legally(const Graph& graph, const Contract& contract, Random& random,
                                std::optional<PlantedError> error = std::nullopt);

}  // namespace tgauge::testing
