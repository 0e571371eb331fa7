#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <variant>
#include <vector>

#include "ir/base/error.h"
#include "ir/onnx/importer/draft.h"

/// A graph has only tensors. Sequences, optional values and control flow exist while it is read.
namespace tgauge::importer {

/// What a name stands for: nothing, a tensor or a sequence. An optional that has a value is that.
using Item = std::variant<std::monostate, ValueId, ValueIds>;
using Items = std::vector<Item>;

inline bool is_nothing(const Item& item) { return std::holds_alternative<std::monostate>(item); }

inline ValueId tensor_in(const Item& item) {
  require(std::holds_alternative<ValueId>(item), "it needs a tensor where it has {}",
          is_nothing(item) ? "nothing" : "a sequence");
  return std::get<ValueId>(item);
}

inline const ValueIds& sequence_in(const Item& item) {
  require(std::holds_alternative<ValueIds>(item), "it needs a sequence where it has {}",
          is_nothing(item) ? "nothing" : "a tensor");
  return std::get<ValueIds>(item);
}

/// A node that import carries out, and so leaves out of the graph.
struct Step {
  /// An operand past the last is nothing.
  Item operand(size_t position) const {
    return position < operands.size() ? operands[position] : Item();
  }
  int64_t integer(std::string_view attr, int64_t fallback) const;
  /// The value of an integer or boolean operand with one element.
  int64_t whole_number(const Item& item) const;
  /// Adds what a subgraph of the node computes from these arguments, and gives its results.
  Items call(std::string_view attr, Items arguments) const;
  /// The tensors along a new axis.
  ValueId stacked(const ValueIds& tensors, int64_t axis) const;
  /// The tensor's part at one position of the axis, without that axis.
  ValueId slice(ValueId tensor, int64_t axis, int64_t position) const;

  const onnx::NodeProto& node;
  Items operands;
  int opset;
  Draft& draft;
  std::function<Items(const onnx::GraphProto&, Items)> read_subgraph;
};

using StepRule = Items (*)(const Step&);

/// These give null for any other op.
StepRule find_control_flow(std::string_view op);
StepRule find_sequence_op(std::string_view op);

}  // namespace tgauge::importer
