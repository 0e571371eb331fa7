#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/base/tensor.h"
#include "ir/ops/op.h"

namespace tgauge {

enum class ValueId : uint32_t {};
enum class NodeId : uint32_t {};
using ValueIds = std::vector<ValueId>;

/// Stands for an optional operand that is left out.
inline constexpr ValueId kOmitted{UINT32_MAX};

constexpr size_t index_of(ValueId id) { return static_cast<size_t>(id); }
constexpr size_t index_of(NodeId id) { return static_cast<size_t>(id); }

enum class Role : uint8_t { Input, Constant, Result };

struct Value {
  /// May be empty; `value_names` then makes one up.
  std::string name;
  TensorType type;
  Role role;
  /// A constant's elements, or those on which the case runs an input. Only the reference and the
  /// code that launches a program may look at an input's.
  std::optional<Tensor> data;
  NodeId producer{};
};

struct Node {
  Operation op;
  ValueIds operands;
  ValueIds results;
  /// The name that a user's model gave the node, if any.
  std::string name;

  bool has_operand(size_t position) const {
    return position < operands.size() && operands[position] != kOmitted;
  }
};

/// A tensor program: nodes in an order in which they can run. Only a `Builder` makes one.
class Graph {
 public:
  const std::vector<Value>& values() const { return values_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const ValueIds& inputs() const { return inputs_; }
  const ValueIds& constants() const { return constants_; }
  const ValueIds& outputs() const { return outputs_; }

  const Value& value(ValueId id) const { return values_[index_of(id)]; }
  const TensorType& type(ValueId id) const { return value(id).type; }
  /// The elements of an input or a constant.
  const Tensor& data(ValueId id) const;
  /// Null unless the value is a constant.
  const Tensor* constant(ValueId id) const;
  /// Null for an input or a constant.
  const Node* producer(ValueId id) const;
  /// Null unless a node of `op` makes the value.
  const Node* producer(ValueId id, Op op) const;

  /// Valid until the graph grows.
  Call call(const Operation& op, const ValueIds& operands) const;
  Call call(const Node& node) const { return call(node.op, node.operands); }
  Types types(const ValueIds& ids) const;
  /// The inputs, then the constants.
  ValueIds leaves() const;
  std::vector<Tensor> input_data() const;

 private:
  friend class Builder;

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  ValueIds inputs_;
  ValueIds constants_;
  ValueIds outputs_;
};

/// False if it has a node that ONNX lacks, such as a loop program or a gradient.
bool has_onnx_form(const Graph& graph);

/// For a compiler that has none of them. Throws `UnsupportedError`.
void refuse_narrow_dtypes(const Graph& graph);

inline bool is_opaque(const Node& node) { return node.op.def().opaque; }
bool has_opaque_nodes(const Graph& graph);
/// For each value, by id: whether it depends on an opaque node.
std::vector<bool> after_opaque(const Graph& graph);
/// The op's name in the user's model, also where we lack the op.
std::string_view op_name(const Node& node);
/// The op's domain in the user's model. That of ONNX's own ops is empty.
std::string_view op_domain(const Node& node);
/// How many of the first operands are no operands of the op, but results that a compiler was seen
/// to give. Only an opaque node has any.
size_t observed_count(const Node& node);

/// A distinct name for each value, by id. Given names are kept.
std::vector<std::string> value_names(const Graph& graph);

/// For each value, by id: whether computing `roots` needs it.
std::vector<bool> needed_for(const Graph& graph, const ValueIds& roots);

/// For each value, by id: how many operands and outputs it is.
std::vector<int> use_counts(const Graph& graph);

/// Roughly how many scalar operations a node, or a whole graph, takes.
double estimated_work(const Graph& graph, const Node& node);
double estimated_work(const Graph& graph);

/// The first ONNX opset that can express a node, or every node. Unlike the op table, this knows
/// which operands are constants.
int first_opset(const Graph& graph, const Node& node);
int first_opset(const Graph& graph);

}  // namespace tgauge
