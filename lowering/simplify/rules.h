#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "ir/graph/wire.h"
#include "lowering/faults.h"

namespace tgauge {

/// A node that a rule may replace. Its operands have been simplified already.
struct Match {
  const Operation& op;
  Wires operands;
  TensorType result;

  const Wire& operator[](size_t operand) const { return operands[operand]; }
};

/// A rewrite that is exact in IEEE arithmetic, but for the sign of a zero. No rule may undo
/// another, since they run until none fits.
struct Rule {
  std::string_view name;
  std::vector<Primitive> ops;
  /// Gives the node's replacement, or a false wire to leave it alone.
  Wire (*rewrite)(const Match&);
  /// Marks a wrong rule, which runs only under this fault.
  Fault fault = Fault::None;

  bool fits(const Operation& op) const {
    return std::ranges::any_of(ops, [&](Primitive primitive) { return op.is(primitive); });
  }
};

/// In the order in which they are tried.
const std::vector<Rule>& simplifier_rules();

}  // namespace tgauge
