#include "reduce/anonymise/rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "reduce/anonymise/programs.h"

namespace tgauge::anonymising {
namespace {

/// Rewrites and fusions match these: identities, powers, ReLU6, GELU and the usual epsilons.
constexpr auto kCommonNumbers = std::to_array<double>(
    {0, 1, -1, 2, 3, 4, 6, 0.5, -0.5, std::numbers::sqrt2, 1 / std::numbers::sqrt2,
     std::numbers::sqrt2 * std::numbers::inv_sqrtpi, 0.044715, 1e-5, 1e-6, 1e-12});

struct OperandRule {
  /// ONNX's names, since an opaque node may be of any op.
  Names ops;
  /// In ONNX's order.
  Ints operands;
  std::string_view rule;
};

/// Constants that the program needs as they are. Sizes are operands only of opaque nodes.
const std::vector<OperandRule>& operand_rules() {
  static const std::vector<OperandRule> rules = {
      {{"Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"},
       {1},
       rule::kIndices},
      {{"ConstantOfShape", "BlackmanWindow", "HammingWindow", "HannWindow"}, {0}, rule::kSizes},
      {{"AffineGrid", "CenterCropPad", "CumProd",         "CumSum",         "Expand",
        "OneHot",     "Reshape",       "Split",           "Squeeze",        "Tile",
        "TopK",       "Trilu",         "Unsqueeze",       "Upsample",       "ReduceL1",
        "ReduceL2",   "ReduceLogSum",  "ReduceLogSumExp", "ReduceMax",      "ReduceMean",
        "ReduceMin",  "ReduceProd",    "ReduceSum",       "ReduceSumSquare"},
       {1},
       rule::kSizes},
      {{"MaxUnpool", "NonMaxSuppression"}, {2}, rule::kSizes},
      {{"Col2Im", "DFT"}, {1, 2}, rule::kSizes},
      {{"Pad", "STFT"}, {1, 3}, rule::kSizes},
      {{"Resize"}, {1, 2, 3}, rule::kSizes},
      {{"Slice"}, {1, 2, 3, 4}, rule::kSizes},
      {{"Range"}, {0, 1, 2}, rule::kSizes},
  };
  return rules;
}

/// The ops of ONNX and of ONNX Runtime whose attributes hold data.
constexpr auto kOpsWithData = std::to_array<std::string_view>(
    {"Constant", "RegexFullMatch", "StringNormalizer", "TfIdfVectorizer", "Tokenizer", "EPContext",
     "Snpe", "MurmurHash3"});

void apply_operand_rules(const Graph& graph, const Node& node,
                         std::vector<std::string_view>& kept) {
  const size_t first = observed_count(node);
  for (const auto& [ops, operands, rule] : operand_rules()) {
    if (std::ranges::count(ops, op_name(node)) == 0 || (rule == rule::kSizes && !is_opaque(node)))
      continue;
    for (const int64_t position : operands) {
      if (!node.has_operand(first + position)) continue;
      const ValueId id = node.operands[first + position];
      if (graph.constant(id) != nullptr) kept[index_of(id)] = rule;
    }
  }
}

}  // namespace

bool is_common_number(const Tensor& data) {
  if (data.size() == 0 || !data.all_equal(data.real(0))) return false;
  const DType dtype = data.dtype();
  const double value = data.real(0);
  // Masks hold the lowest float.
  if (is_float(dtype) && std::abs(value) == float_format(dtype).max_finite) return true;
  return std::ranges::any_of(kCommonNumbers, [&](double common) {
    return value == (is_float(dtype) ? nearest_in(dtype, common) : common);
  });
}

std::vector<std::string_view> rules_for_leaves(const Graph& graph) {
  std::vector<std::string_view> kept(graph.values().size());
  for (const ValueId id : graph.leaves()) {
    if (is_common_number(graph.data(id))) kept[index_of(id)] = rule::kCommonNumber;
  }
  for (const Node& node : graph.nodes()) {
    if (op_domain(node).empty()) apply_operand_rules(graph, node, kept);
    if (!node.op.is(Op::Loops)) continue;
    const routine::Routine& program = node.op.program();
    const std::set<size_t> positions = position_tensors(program);
    for (size_t i = 0; const size_t tensor : program.tensors_of(routine::Kind::In)) {
      const ValueId id = node.operands[i++];
      if (positions.contains(tensor) && !is_float(graph.type(id).dtype))
        kept[index_of(id)] = rule::kLoopPositions;
    }
  }
  return kept;
}

bool is_setting(const Operation& opaque, const OpaqueAttribute& attribute) {
  const auto& [name, value, is_list] = attribute;
  if (std::holds_alternative<Tensor>(value) || (is_list && std::holds_alternative<Reals>(value)))
    return false;
  const std::string& domain = opaque.choice("domain");
  if (domain.empty() || domain == "com.microsoft")
    return std::ranges::count(kOpsWithData, opaque.choice("op")) == 0;
  // Of any other op, only whole numbers under a name that ONNX uses too, such as "axis".
  return std::holds_alternative<Ints>(value) &&
         std::ranges::any_of(all_ops(),
                             [&](const OpDef* op) { return op->find_attr(attribute.name); });
}

}  // namespace tgauge::anonymising
