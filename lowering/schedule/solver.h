#pragma once

#include "lowering/schedule/dependence.h"

namespace tgauge::loops {

/// `left` is over the counters of a first nest, and `right` over those of a second.
struct Equation {
  Affine left;
  Affine right;
};

using Equations = std::vector<Equation>;

/// Whether an iteration of each nest, in these orders, satisfies all the equations. isl decides.
/// The answer is yes if it gives up.
bool is_solvable(const Equations& equations, const Nest& first, const Nest& second,
                 const Orders& orders);

}  // namespace tgauge::loops
