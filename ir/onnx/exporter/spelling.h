#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/graph/graph.h"
#include "ir/ops/op_table.h"

namespace tgauge::exporter {

/// An attribute of ours that ONNX passes as a tensor.
struct FrozenOperand {
  std::string_view name;
  Tensor data;
};

/// A node as one opset wants it.
struct Spelling {
  std::string_view op_type;
  std::vector<std::variant<ValueId, FrozenOperand>> operands;
  /// Dtypes are ONNX's codes here.
  Attrs attrs;
  /// For an op that we lack: a NodeProto with the attributes that the model gave it.
  std::optional<std::string> stored;
};

/// `opset` must be at least 7, and able to express the node.
Spelling spell(const Graph& graph, const Node& node, int opset);

/// The ops that have a spelling of their own. A listed op needs none.
const OpCoverage& spelling_coverage();

}  // namespace tgauge::exporter
