#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "ir/graph/wire.h"
#include "lowering/options.h"
#include "lowering/splat.h"

namespace tgauge {

/// A node that a rule may replace. Its operands have been rewritten already.
struct Match {
  const Operation& op;
  Wires operands;
  TensorType result;
  const LoweringOptions& options;

  const Wire& operator[](size_t operand) const { return operands[operand]; }
  bool allows(Term term) const { return options.contract.allows(term); }
};

/// A rewrite that is exact in IEEE arithmetic but for the sign of a zero, or else asks the contract
/// first. No rule may undo another, since they run until none fits.
struct Rule {
  std::string_view name;
  OpList ops;
  /// Gives the node's replacement, or a false wire to leave it alone.
  Wire (*rewrite)(const Match&);
  /// Marks a wrong rule, which runs only under this fault.
  Fault fault = Fault::None;
};

/// In the order in which they are tried.
using Rules = std::vector<Rule>;

Rules algebra_rules();
Rules view_rules();
Rules quantised_rules();

/// A node as rules read it. It is a copy, since adding a node moves the graph's own.
struct Producer {
  Operation op;
  Wires operands;

  /// An omitted operand is a false wire.
  Wire operator[](size_t operand) const {
    return operand < operands.size() ? operands[operand] : Wire();
  }
};

/// The node whose first result is `x`, if it is of one of these ops, or of any for an empty list.
std::optional<Producer> producer_of(const Wire& x, const OpList& ops);

inline const Tensor* constant_of(const Wire& x) { return x.builder().graph().constant(x.id()); }
inline std::optional<Tensor> splat_of(const Wire& x) {
  return splat_of(x.builder().graph(), x.id());
}

/// Tries the rules once on every node. Gives nothing if none fits.
std::optional<Graph> sweep(const Graph& graph, Stage stage, const Rules& rules,
                           const LoweringOptions& options);

}  // namespace tgauge
