#pragma once

#include <string>
#include <vector>

#include "ir/graph/graph.h"

namespace tgauge {

/// What a node and its results are called. With no `results`, the node gets the op's usual ones.
struct Naming {
  std::vector<std::string> results;
  std::string node;
};

/// Makes a graph, and rejects with an `InputError` any node that the op table doesn't allow.
class Builder {
 public:
  ValueId input(Tensor data, std::string name = {});
  /// An input without elements, for a graph that is only ever a part of another.
  ValueId parameter(TensorType type);
  ValueId constant(Tensor data, std::string name = {});
  ValueIds add(Operation op, ValueIds operands, Naming naming = {});

  /// Adds a node that has one result.
  ValueId add(Op op, ValueIds operands, Attrs attrs = {}) {
    return add(Operation(op, std::move(attrs)), std::move(operands)).front();
  }

  void rename(ValueId id, std::string name) { graph_.values_[index_of(id)].name = std::move(name); }

  /// The graph so far. It has no outputs yet.
  const Graph& graph() const { return graph_; }

  /// Forgets all but the first `count` values, and the nodes that made them.
  void truncate(size_t count);

  Graph finish(ValueIds outputs) &&;

 private:
  ValueId add_value(Value value);

  Graph graph_;
};

}  // namespace tgauge
