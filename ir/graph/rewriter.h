#pragma once

#include <functional>

#include "ir/graph/builder.h"

namespace tgauge {

/// Builds a changed copy of a graph, and remembers what each old value has become.
class Rewriter {
 public:
  explicit Rewriter(const Graph& source)
      : source_(source), mapped_(source.values().size(), kOmitted) {}

  Builder& builder() { return builder_; }

  /// The new value for an old one. An input or a constant is copied when first asked for.
  ValueId operator[](ValueId old);
  ValueIds operator[](const ValueIds& old);

  /// Copies every input now, which keeps their number and order.
  void keep_inputs();
  void replace(ValueId old, ValueId with) { mapped_[index_of(old)] = with; }
  void replace(const ValueIds& old, const ValueIds& with);

  /// Copies a node, with its names, onto the new values of its operands.
  void copy(const Node& node) { copy(node, node.op); }
  void copy(const Node& node, Operation op);

  /// Adds the expansion of a composite node. Composites in it are expanded in turn where `again`
  /// says so.
  void expand(const Node& node, const std::function<bool(const OpDef&)>& again);

  Graph finish() && { return std::move(*this).finish(source_.outputs()); }
  Graph finish(const ValueIds& old_outputs) &&;

 private:
  const Graph& source_;
  ValueIds mapped_;
  Builder builder_;
};

enum class UnusedInputs : uint8_t { Keep, Drop };

/// The part of a graph that computes `outputs`.
Graph cone_of(const Graph& graph, const ValueIds& outputs, UnusedInputs unused);

inline Graph pruned(const Graph& graph, UnusedInputs unused) {
  return cone_of(graph, graph.outputs(), unused);
}

/// The same program in primitives alone.
Graph without_composites(const Graph& graph);

/// The same program on other input values, which have the same types.
Graph with_inputs(const Graph& graph, const std::vector<Tensor>& inputs);

}  // namespace tgauge
