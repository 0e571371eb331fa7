#pragma once

#include <memory>
#include <vector>

#include "ir/graph/graph.h"
#include "reference/dense/array.h"
#include "reference/forms/forms.h"
#include "reference/kernels/kernels.h"

namespace tgauge::reference {

/// Evaluates the nodes of a graph, which may still be growing, over one kind of number.
template <class Real>
class Interpreter {
 public:
  using Shared = std::shared_ptr<const Enclosed<Real>>;

  Interpreter(const Graph& graph, Setting setting) : graph_(graph), setting_(setting) {}

  const Graph& graph() const { return graph_; }
  const Setting& setting() const { return setting_; }

  /// Gives a value other elements than the graph has, or makes, for it.
  void bind(ValueId id, Shared elements) { slot(id) = {std::move(elements)}; }

  /// It borrows `call`, and the values of the node's operands.
  Task<Real> task_for(const Node& node, const Call& call);

  /// An input or a constant, or the result of a node that has run.
  const Shared& value(ValueId id);
  /// The elements of a large input or constant, or of a view of one, as they are stored. False for
  /// any other value. Unlike `value`, this takes no memory.
  Array stored(ValueId id);
  bool has_specials(ValueId id);
  void run(const Node& node) { run(node, other_forms(graph_, node, setting_.contract)); }
  void forget_from(size_t first_value) { values_.resize(std::min(values_.size(), first_value)); }

  /// Runs every node that `is_wanted`, and keeps each value only as long as it is needed. `after`
  /// sees each of them while its values are there.
  void run_all(const std::function<void(const Node&)>& after = {},
               const std::function<bool(const Node&)>& is_wanted = {});

 private:
  struct Slot {
    Shared enclosed;
    Array stored;
  };

  Slot& slot(ValueId id);
  /// Returns whether the node could be run on stored elements, or through the BLAS.
  bool run_large(const Node& node);
  void run_kernel(const Node& node);
  void run(const Node& node, const std::vector<Formula>& forms);
  std::vector<Shared> run_composite(const Node& node);
  std::vector<Shared> run_part(const Graph& part, const ValueIds& operands,
                               const Contract& contract, bool traps_overflow);

  const Graph& graph_;
  Setting setting_;
  std::vector<Slot> values_;
};

}  // namespace tgauge::reference
