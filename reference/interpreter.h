#pragma once

#include <memory>
#include <vector>

#include "ir/graph/graph.h"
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
  void bind(ValueId id, Shared elements) { slot(id) = std::move(elements); }

  /// It borrows `call`, and the values of the node's operands.
  Task<Real> task_for(const Node& node, const Call& call);

  /// An input or a constant, or the result of a node that has run.
  const Shared& value(ValueId id);
  void run(const Node& node) { run(node, other_forms(graph_, node, setting_.contract)); }
  void forget_from(size_t first_value) { values_.resize(std::min(values_.size(), first_value)); }

  /// Runs every node, and keeps each value only as long as it is needed. `after` sees each node
  /// while its values are there.
  void run_all(const std::function<void(const Node&)>& after = {});

 private:
  Shared& slot(ValueId id);
  void run(const Node& node, const std::vector<Formula>& forms);
  std::vector<Shared> run_composite(const Node& node);
  Shared run_form(const Formula& form, const Shape& shape);
  std::vector<Shared> run_part(const Graph& part, const ValueIds& operands, const Setting& setting);

  const Graph& graph_;
  Setting setting_;
  std::vector<Shared> values_;
};

}  // namespace tgauge::reference
