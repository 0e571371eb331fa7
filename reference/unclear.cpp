#include "reference/unclear.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/graph/builder.h"
#include "ir/graph/narrowing.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/declarations.h"
#include "ir/ops/disputes.h"
#include "ir/ops/groups.h"
#include "reference/interpreter.h"
#include "reference/reference.h"

namespace tgauge {
namespace {

/// The part of a case that a mismatch depends on.
class Suspects {
 public:
  Suspects(const Case& test_case, Graph part) : test_case_(test_case), graph_(std::move(part)) {}

  const Graph& graph() const { return graph_; }

  /// Export spells some disputed nodes in plain ways, so only a user's own model shows them.
  bool is_own_model() const { return test_case_.onnx_source != nullptr; }
  bool is_own_model_before(int opset) const {
    return is_own_model() && model_opset(*test_case_.onnx_source) < opset;
  }

  /// A node's operands in one legal run, with a null for an omitted one. Empty if the reference
  /// can't tell.
  std::vector<const Tensor*> operands_of(const Node& node) {
    try {
      if (values_.empty()) values_ = values_node_by_node(graph_, Contract());
    } catch (const std::runtime_error&) {
      return {};
    }
    std::vector<const Tensor*> operands;
    operands.reserve(node.operands.size());
    for (const ValueId id : node.operands)
      operands.push_back(id == kOmitted ? nullptr : &values_[index_of(id)]);
    return operands;
  }

 private:
  const Case& test_case_;
  Graph graph_;
  std::vector<Tensor> values_;
};

struct Site {
  Suspects& suspects;
  const Node& node;
  Call call;
};

bool overflows(const Site& site) {
  if (site.node.op.def().overflow != Overflow::Wraps || is_float(site.call.dtype())) return false;
  Builder alone;
  ValueIds operands;
  for (const Tensor* operand : site.suspects.operands_of(site.node))
    operands.push_back(operand == nullptr ? kOmitted : alone.input(*operand));
  if (operands.empty()) return false;
  alone.add(site.node.op, operands);
  const Contract strict;
  try {
    reference::Interpreter<double>(alone.graph(), {.contract = strict, .traps_overflow = true})
        .run(alone.graph().nodes().front());
  } catch (const Undefined&) {
    return true;
  }
  return false;
}

bool meets_nan(const Site& site) {
  return std::ranges::any_of(site.suspects.operands_of(site.node), [](const Tensor* operand) {
    return is_float(operand->dtype()) &&
           std::ranges::any_of(operand->reals(), [](double x) { return std::isnan(x); });
  });
}

bool pools_nan(const Site& site) {
  return site.node.op.is_any({Op::MaxPool, Op::GlobalMaxPool}) && meets_nan(site);
}

bool takes_extreme_of_nan(const Site& site) {
  const Operation& op = site.node.op;
  const bool is_extreme = op.is_any({Op::Max, Op::Min, Op::ReduceMax, Op::ReduceMin});
  const bool scatters =
      is_scatter(op.def()) && (op.choice("reduction") == "max" || op.choice("reduction") == "min");
  return (scatters || is_extreme) && meets_nan(site);
}

bool keeps_length(const ScaledAxis& axis) {
  return axis.scale != 1 && static_cast<int64_t>(axis.length()) == axis.input;
}

bool has_fractional_length(const ScaledAxis& axis) {
  return !keeps_length(axis) && axis.length() != std::floor(axis.length());
}

template <auto test>
bool on_a_scaled_axis(const Site& site) {
  return std::ranges::any_of(scaled_axes(site.call), test);
}

bool has_region_without_samples(const Site& site) {
  const Operation& op = site.node.op;
  if (!op.is(Op::RoiAlign) || op.integer("sampling_ratio") > 0 ||
      op.choice("coordinate_transformation_mode") != "half_pixel")
    return false;
  const std::vector<const Tensor*> operands = site.suspects.operands_of(site.node);
  if (operands.empty()) return false;
  const std::vector<double> corners = operands[1]->reals();
  for (size_t at = 0; at < corners.size(); at += 4) {
    if (corners[at + 2] <= corners[at] || corners[at + 3] <= corners[at + 1]) return true;
  }
  return false;
}

/// Which kind of mismatch a point can explain.
enum class Shows : uint8_t { InValues, InShapes, InBoth };

struct Row {
  UnclearPoint point;
  Shows shows;
  bool (*applies)(const Site&);
};

constexpr std::array<Row, 16> kRows = {{
    {{"integer-overflow",
      "it doesn't say what integer arithmetic gives when it overflows, and the expected value "
      "wraps"},
     Shows::InValues,
     overflows},
    {{"maxpool-nan",
      "it doesn't say what MaxPool makes of a NaN, and only passing it on or skipping it is "
      "permitted here"},
     Shows::InValues,
     pools_nan},
    {{"extreme-nan",
      "it doesn't say what a maximum or a minimum makes of a NaN, and only passing it on or "
      "skipping every NaN is permitted here"},
     Shows::InValues,
     takes_extreme_of_nan},
    {{"average-overhang",
      "its text doesn't say whether count_include_pad counts the part of a window that ceil_mode "
      "puts past the pads; its evaluator does, and the expected value doesn't"},
     Shows::InValues,
     [](const Site& site) { return may_count_overhang(site.call); }},
    {{"resize-unchanged-length",
      "for a Resize whose scale leaves a length unchanged, its formula makes a copy, but its "
      "evaluator samples at the given scale, as the expected value does"},
     Shows::InValues,
     on_a_scaled_axis<keeps_length>},
    {{"resize-fractional-length",
      "for a Resize whose scale gives a fractional length, its text and its evaluator differ on "
      "whether the sample positions use that length or the rounded one"},
     Shows::InValues,
     on_a_scaled_axis<has_fractional_length>},
    {{"resize-rounded-length",
      "it doesn't say in which precision Resize multiplies a length by its scale, and f32 and f64 "
      "give different lengths"},
     Shows::InShapes,
     on_a_scaled_axis<&ScaledAxis::hinges_on_rounding>},
    {{"range-length",
      "it doesn't say in which precision Range counts its elements, and f32 and f64 give "
      "different lengths"},
     Shows::InBoth,
     [](const Site& site) {
       return site.node.op.is(Op::Unspecified) && site.node.op.flag("unsure_length");
     }},
    {{"pool-valid-ceil",
      "for a pool with auto_pad=VALID and ceil_mode, its text rounds the length down, as the "
      "expected shape does, but its shape inference rounds it up"},
     Shows::InBoth,
     [](const Site& site) { return is_uneven_valid_pool(site.call); }},
    {{"pool-last-window",
      "before opset 22, its formula for ceil_mode keeps a last window that lies outside the input, "
      "and gives that window no value"},
     Shows::InShapes,
     [](const Site& site) {
       return drops_last_window(site.call) && !is_uneven_valid_pool(site.call) &&
              site.suspects.is_own_model_before(kLastWindowDroppedSince);
     }},
    {{"convtranspose-odd-pad",
      "before opset 11, its formula for ConvTranspose's output_shape puts an odd pad on the other "
      "side than its evaluator and all later opsets do"},
     Shows::InValues,
     [](const Site& site) {
       return site.node.op.is(Op::FirstConvTranspose) ||
              (has_odd_transposed_pad(site.call) &&
               site.suspects.is_own_model_before(kOddPadMovedSince));
     }},
    {{"convtranspose-same-length",
      "for a ConvTranspose with SAME pads, its text makes the length the input's times the stride, "
      "as the expected shape does, but its shape inference gives another"},
     Shows::InBoth,
     [](const Site& site) {
       return has_disputed_same_length(site.call) && site.suspects.is_own_model();
     }},
    {{"squeeze-empty-axes",
      "it doesn't say whether an empty list of axes squeezes no axis, as in its evaluator and the "
      "expected shape, or all of them"},
     Shows::InShapes,
     [](const Site& site) {
       const Operation& op = site.node.op;
       return op.is(Op::Squeeze) && op.has("axes") && op.ints("axes").empty() &&
              std::ranges::count(site.call.shape(), 1) > 0;
     }},
    {{"roialign-max",
      "it doesn't say what RoiAlign takes the maximum of, and the expected value is the largest "
      "weighted corner, as in its evaluator, and not the largest interpolated sample"},
     Shows::InValues,
     [](const Site& site) {
       return site.node.op.is(Op::RoiAlign) && site.node.op.choice("mode") == "max";
     }},
    {{"roialign-no-samples",
      "it doesn't say what RoiAlign gives for a region too small to have a sample, and the "
      "expected value is 0, as in its evaluator"},
     Shows::InValues,
     has_region_without_samples},
    {{"einsum-broadcast",
      "its text only lets an ellipsis broadcast, and the expected result also stretches a letter's "
      "dim of 1, as its evaluator does"},
     Shows::InBoth,
     [](const Site& site) { return site.node.op.is(Op::Einsum) && stretches_letter(site.call); }},
}};

Graph part_behind(const Graph& graph, const std::optional<WrongElement>& wrong) {
  if (!wrong || wrong->output >= graph.outputs().size())
    return cone_of(graph, graph.outputs(), UnusedInputs::Drop);
  const ValueId output = graph.outputs()[wrong->output];
  const Shape& shape = graph.type(output).shape;
  // A stored finding's case may have been edited since.
  return std::ranges::equal(wrong->index, shape, std::less<>())
             ? around_element(graph, output, wrong->index)
             : cone_of(graph, {output}, UnusedInputs::Drop);
}

}  // namespace

std::vector<UnclearPoint> unclear_points(const Case& test_case, const Outcome& outcome) {
  if (outcome.verdict != Verdict::Mismatch || test_case.torch != nullptr) return {};
  const Case& failed = outcome.part ? *outcome.part->test_case : test_case;
  Suspects suspects(failed, part_behind(failed.graph, outcome.wrong));
  const Graph& graph = suspects.graph();
  std::vector<UnclearPoint> points;
  for (const Row& row : kRows) {
    if (row.shows == (outcome.wrong ? Shows::InShapes : Shows::InValues)) continue;
    const auto applies = [&](const Node& node) {
      return row.applies({suspects, node, graph.call(node)});
    };
    if (std::ranges::any_of(graph.nodes(), applies)) points.push_back(row.point);
  }
  return points;
}

}  // namespace tgauge
