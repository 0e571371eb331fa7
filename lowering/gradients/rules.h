#pragma once

#include <vector>

#include "ir/graph/wire.h"
#include "ir/ops/op_table.h"
#include "lowering/faults.h"
#include "lowering/gradients/routines.h"

/// The backward pass of each primitive, as nodes.
namespace tgauge::gradients {

/// One node of the forward pass, in the graph to which the backward pass is being added.
struct Forward {
  const Call& call;
  /// An omitted one is a false wire. Those that end up unused cost nothing.
  Wires operands;
  Wire result;
  /// Which of the operands vary.
  std::vector<bool> varies;
  Fault fault;
};

/// The gradient by each operand that varies, given that by the result. A false wire is zeros.
Wires pull_back(const Forward& node, const Wire& gradient);
/// The primitives that `pull_back` has a rule for.
const OpCoverage& rule_coverage();

/// The same for the primitives that are easiest to differentiate as loop programs: the windows,
/// and products and scatters that don't just add.
Wires pull_back_window(const Forward& node, const Wire& gradient);
Wires pull_back_scatter(const Forward& node, const Wire& gradient);
Wire pull_back_running_product(const Forward& node, const Wire& gradient);
/// For the product of each row of a matrix.
Wire pull_back_product(const Wire& rows, const Wire& gradient, Fault fault);

/// Adds the node of a backward pass. `given` has its operands, by their numbers in it. Gives no
/// wires if it has nothing to do.
Wires add_backward(const routine::Routine& backward, const std::map<size_t, Wire>& given);

/// 0, 1, 2, ... in the shape of `x`.
Wire positions_in(const Wire& x);

}  // namespace tgauge::gradients
