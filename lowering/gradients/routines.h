#pragma once

#include <map>
#include <vector>

#include "ir/routine/routine.h"
#include "lowering/faults.h"

namespace tgauge::gradients {

/// Which values the forward pass keeps for the backward pass. The others are computed again.
enum class Store : uint8_t { Selective, All, None };

using Ids = std::vector<size_t>;

/// The two passes of a loop program, in which each tensor has the number that it has in the source.
struct Passes {
  /// After the source's results come those that only the backward pass needs.
  routine::Routine forward;
  /// Its operands are seeds, and operands and results of the forward pass.
  routine::Routine backward;
  /// For a result of the source, the tensor that is its gradient's seed.
  std::map<size_t, size_t> seeds;
};

/// The backward pass gives the gradients by the operands `varying`, in their order, of the results
/// `seeded`. It has no operands if those gradients are all zeros.
Passes differentiated(const routine::Routine& source, const Ids& varying, const Ids& seeded,
                      Store store, Fault fault);

}  // namespace tgauge::gradients
