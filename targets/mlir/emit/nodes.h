#pragma once

#include "ir/graph/graph.h"
#include "targets/mlir/emit/writer.h"

/// Translates nodes: to TOSA where it has an operation of the same meaning, and else to linalg,
/// tensor and scf.
namespace tgauge::mlir {

/// A node of one result, which isn't empty.
struct Site {
  Writer& out;
  const Graph& graph;
  const Node& node;
  Call call;
  /// One that is omitted has no name.
  Ssas operands;
  TensorType result;

  const Operation& op() const { return node.op; }
};

/// Each of these gives nothing for a node that isn't of its kind, and for a composite that is left
/// to its expansion.
std::optional<Ssa> emit_elementwise(const Site& site);
std::optional<Ssa> emit_movement(const Site& site);
std::optional<Ssa> emit_reducing(const Site& site);
std::optional<Ssa> emit_window(const Site& site);

/// A loop program, on buffers. Gives its results.
Ssas emit_routine(Writer& out, const routine::Routine& source, const Ssas& operands);

/// Gives the graph's outputs. Throws `UnsupportedError` for a node that has no translation.
Ssas emit_graph(Writer& out, const Graph& graph, const Ssas& inputs);

}  // namespace tgauge::mlir
