#pragma once

#include <optional>
#include <variant>

#include "ir/graph/graph.h"
#include "ir/ops/op_table.h"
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

/// Returns `nullopt` for a composite that it leaves to its expansion.
using SiteEmitter = std::optional<Ssa> (*)(const Site&);
/// For a node that may have several results, or empty ones.
using NodeEmitter = Ssas (*)(Writer&, const Node&, const Ssas& operands);
using Emitters = OpTable<std::variant<SiteEmitter, NodeEmitter>>;

/// A composite without a row is translated through its expansion.
const Emitters& emitters();

// The rows of that table, a file for each family.
Emitters::Part elementwise_emitters();
Emitters::Part movement_emitters();
Emitters::Part reducing_emitters();
Emitters::Part window_emitters();

/// Makes a row of a function that translates every node of its op, given `kArguments`.
template <auto emit, auto... kArguments>
std::optional<Ssa> always(const Site& site) {
  return emit(site, kArguments...);
}

/// A loop program, on buffers. Gives its results.
Ssas emit_routine(Writer& out, const routine::Routine& source, const Ssas& operands);

/// Gives the graph's outputs. Throws `UnsupportedError` for a node that has no translation.
Ssas emit_graph(Writer& out, const Graph& graph, const Ssas& inputs);

}  // namespace tgauge::mlir
