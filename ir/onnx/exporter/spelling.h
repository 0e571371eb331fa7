#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "ir/graph/graph.h"

namespace tgauge::exporter {

/// An attribute of ours that ONNX passes as a tensor.
struct FrozenOperand {
  std::string_view name;
  Tensor data;
};

/// A node's operands and attributes as one opset wants them.
struct Spelling {
  std::vector<std::variant<ValueId, FrozenOperand>> operands;
  /// Dtypes are ONNX's codes here.
  Attrs attrs;
};

/// `opset` must be at least 7, and able to express the node.
Spelling spell(const Graph& graph, const Node& node, int opset);

}  // namespace tgauge::exporter
