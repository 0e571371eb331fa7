#pragma once

#include <random>

#include "ir/graph/graph.h"

namespace tgauge::anonymising {

using Random = std::mt19937_64;

/// New numbers, which depend only on the signs and the powers of two of the old least and most.
/// NaN and infinities stay where they are.
Tensor redrawn(const Tensor& data, Random& random);

/// New indices for a gather or a scatter, which are in bounds, and distinct where they must be.
Tensor drawn_indices(const Graph& graph, const Node& node, Random& random);

}  // namespace tgauge::anonymising
