#include "reference/forms.h"

#include <algorithm>

#include <cmath>
#include <map>
#include "ir/ops/geometry.h"

namespace tgauge::reference {
namespace {

using In = const Wires&;

/// The op with its real defaults as ONNX's text writes them, 0.2 and not the f32 nearest to that.
const OpDef& with_decimal_defaults(const OpDef& op) {
  static const auto table = [] {
    std::map<std::string_view, OpDef> ops;
    for (const OpDef* listed : all_ops()) {
      for (AttrSpec& spec : ops.emplace(listed->name, *listed).first->second.attrs) {
        if (spec.kind == AttrKind::Real && spec.fallback)
          spec.fallback = std::stod(to_string(*spec.fallback));
      }
    }
    return ops;
  }();
  return table.at(op.name);
}

Wire largest_of(const Wire& scales) {
  return scales.cast(DType::F32).then("Abs").then("ReduceMax", {}, {{"keepdims", 0}});
}

/// Collects the forms of one node under one term.
class Finder {
 public:
  Finder(const Graph& graph, const Node& node, std::vector<Form>& forms)
      : graph_(graph), node_(node), op_(node.op.name()), forms_(forms) {}

  void find(Term term) {
    term_ = term;
    if (term == Term::CompositeForms) textbook_forms();
    if (term == Term::Identities) identities();
    if (term == Term::Requantisation) requantisations();
  }

 private:
  void add(ValueIds operands, std::function<Wire(In)> build) {
    forms_.push_back({term_, std::move(operands), std::move(build)});
  }

  ValueId operand(size_t position) const { return node_.operands[position]; }
  const Node* from(size_t position, std::string_view op) const {
    return graph_.producer(operand(position), op);
  }

  void textbook_forms() {
    // ONNX's text for one opset has said both that this is no op, and that only the sum is left
    // out.
    if (op_.starts_with("Reduce") && !node_.op.def().primitive &&
        node_.op.flag("noop_with_empty_axes") && node_.op.ints("axes").empty()) {
      add({operand(0)}, [](In x) { return x[0]; });
    }
    if (op_ == "Conv" || op_ == "MaxPool" || op_ == "AveragePool") negative_pads();
    if (op_ == "DequantizeLinear" && has_zero_point()) distributed_scale();
    if (op_ == "QuantizeLinear" && has_zero_point()) shifted_before_rounding();
    if (node_.operands.empty() || !is_float(graph_.type(operand(0)).dtype)) return;
    if (op_ == "Mod") remainder_by_quotient();
    // ONNX gives a NaN no sign, and this common formula makes it zero.
    if (op_ == "Sign")
      add({operand(0)},
          [](In x) { return (x[0] > 0).cast(x[0].dtype()) - (x[0] < 0).cast(x[0].dtype()); });
    if (op_ == "Clip") default_bounds();
    if (op_ == "AveragePool") counted_overhang();
    if (graph_.type(operand(0)).dtype == DType::F64 && !node_.op.def().internal) decimal_defaults();
    // ONNX defines these two by formulas that overflow early.
    if (op_ == "Softplus")
      add({operand(0)}, [](In x) { return (x[0].then("Exp") + 1).then("Log"); });
    if (op_ == "ReduceLogSumExp") {
      add({operand(0)}, [attrs = node_.op.attrs()](In x) {
        return x[0].then("Exp").then("ReduceLogSum", {}, attrs);
      });
    }
  }

  /// ONNX's formula for SAME pads turns negative under a long stride. Most stop it at zero, but
  /// taken at its word it crops the input, at either end if the amount is odd.
  void negative_pads() {
    if (!node_.op.choice("auto_pad").starts_with("SAME")) return;
    const Call call = graph_.call(node_);
    const Window window = op_ == "Conv" ? conv_window(node_.op, call.shape(0), call.shape(1))
                                        : pool_window(node_.op, call.shape());
    Ints spare;
    for (const WindowAxis& axis : window.axes)
      spare.push_back(
          std::max<int64_t>(axis.input - ((axis.output - 1) * axis.stride) - axis.span(), 0));
    if (std::ranges::count(spare, 0) == std::ssize(spare) || call.type().size() == 0) return;
    for (const int64_t odd : {0, 1}) {
      add(node_.operands, [spare, odd, op = node_.op](In x) {
        Wire cropped = x[0];
        for (int64_t i = 0; i < std::ssize(spare); ++i) {
          const int64_t start = (spare[i] + odd) / 2;
          cropped = cropped.slice(i + 2, start, start + cropped.shape()[i + 2] - spare[i]);
        }
        return cropped.then(op.name(), {x.begin() + 1, x.end()}, op.attrs());
      });
    }
  }

  bool has_zero_point() const {
    if (!node_.has_operand(2)) return false;
    const Tensor* zero_point = graph_.constant(operand(2));
    return zero_point == nullptr || !zero_point->all_equal(0);
  }

  /// round(x / scale + zero_point) rounds the sum too, by at most u times the dtype's range.
  void shifted_before_rounding() {
    const DTypeSet dtypes{graph_.type(operand(0)).dtype, graph_.type(operand(1)).dtype};
    if (dtypes != DTypeSet{DType::F32}) return;
    const double steps =
        std::ldexp(kF32Format.unit_roundoff, bit_width(graph_.type(operand(2)).dtype));
    for (const double direction : {-1, 1}) {
      add(node_.operands, [=, attrs = node_.op.attrs()](In x) {
        // The sum is not the compiler's, so it must stay out of the regions on either side.
        const auto alone = [](const Wire& value) { return value.then("Max", {value}); };
        const Wire scale = largest_of(x[1]);
        const Wire quotient = alone(alone(x[0]) / scale);
        // The sum holds an exact tie exactly.
        const Wire is_tie = (quotient - quotient.then("Floor")).then("Equal", {scale.scalar(0.5)});
        const Wire moved =
            alone(x[0]) + alone(where(is_tie, scale.scalar(0), scale * (direction * steps)));
        return alone(moved).then("QuantizeLinear", {x[1], x[2]}, attrs);
      });
    }
  }

  /// x * scale - zero_point * scale, as one multiply-add.
  void distributed_scale() {
    add(node_.operands, [attrs = node_.op.attrs()](In x) {
      const auto scaled = [&](const Wire& zero) {
        return x[0]
            .constant(Tensor::filled(x[0].type(), 0))
            .then("DequantizeLinear", {x[1], zero}, attrs);
      };
      return x[0].then("DequantizeLinear", {x[1]}, attrs) + scaled(x[2]);
    });
  }

  /// x - y * trunc(x / y), whose roundings the exact remainder doesn't have.
  void remainder_by_quotient() {
    add(node_.operands, [truncates = node_.op.flag("fmod")](In x) {
      const Wire quotient = x[0] / x[1];
      const Wire whole = truncates ? quotient.then("Abs").then("Floor") * quotient.then("Sign")
                                   : quotient.then("Floor");
      return x[0] - (x[1] * whole);
    });
  }

  /// Only f64 can tell a default such as 1e-5 from the f32 that an attribute would hold.
  void decimal_defaults() {
    const OpDef& decimal = with_decimal_defaults(node_.op.def());
    const auto differs = [&](const AttrSpec& spec) {
      return !node_.op.has(spec.name) &&
             spec.fallback != node_.op.def().attr_named(spec.name).fallback;
    };
    if (std::ranges::none_of(decimal.attrs, differs)) return;
    add(node_.operands, [op = Operation(decimal, node_.op.attrs())](In x) {
      ValueIds operands;
      for (const Wire& wire : x) operands.push_back(wire.id());
      return Wire(x[0].builder(), x[0].builder().add(op, operands).front());
    });
  }

  /// With `ceil_mode`, a last window may reach past the pads. ONNX's tests count that part as
  /// padding, and its text doesn't say.
  void counted_overhang() {
    if (!node_.op.flag("ceil_mode") || !node_.op.flag("count_include_pad")) return;
    const Window window = pool_window(node_.op, graph_.type(operand(0)).shape);
    Ints pads = window.each(&WindowAxis::pad_before);
    for (const WindowAxis& axis : window.axes) {
      const int64_t end = ((axis.output - 1) * axis.stride) + axis.span() - axis.pad_before;
      pads.push_back(std::max(axis.pad_after, end - axis.input));
    }
    Attrs attrs = node_.op.attrs();
    attrs.erase("auto_pad");
    attrs["ceil_mode"] = 0;
    attrs["pads"] = pads;
    add({operand(0)}, [attrs, shape = window.result()](In x) {
      Wire mean = x[0].then("AveragePool", {}, attrs);
      for (int64_t axis = 2; axis < mean.rank(); ++axis) mean = mean.slice(axis, 0, shape[axis]);
      return mean;
    });
  }

  /// By ONNX's text an omitted bound is the largest finite number; its evaluator applies none.
  void default_bounds() {
    const bool has_least = node_.has_operand(1);
    const bool has_most = node_.has_operand(2);
    if (has_least && has_most) return;
    add(node_.results, [=](In y) {
      const double largest = float_format(y[0].dtype()).max_finite;
      const Wire raised = has_least ? y[0] : at_least(y[0], -largest);
      return has_most ? raised : at_most(raised, largest);
    });
  }

  void identities() {
    if (node_.operands.empty() || !is_float(graph_.type(operand(0)).dtype)) return;
    if (op_ == "Mul") product_identities();
    if (op_ == "Add" || op_ == "Sub") factored_scale();
    if (op_ == "Div") quotient_identities();
    if (op_ == "Log") log_identities();
    if (op_ == "Pow") power_identities();
    if (const Node* square = op_ == "Sqrt" ? from(0, "Mul") : nullptr;
        square != nullptr && square->operands[0] == square->operands[1]) {
      add({square->operands[0]}, [](In x) { return x[0].then("Abs"); });
    }
  }

  /// x * c + b as (x + b / c) * c, the form of a dequantisation, for constants b and c.
  void factored_scale() {
    for (const size_t side : {0, 1}) {
      const Node* product = from(side, "Mul");
      if (product == nullptr || graph_.constant(operand(1 - side)) == nullptr) continue;
      const size_t scale = graph_.constant(product->operands[1]) != nullptr ? 1 : 0;
      const Tensor* factor = graph_.constant(product->operands[scale]);
      if (factor == nullptr || std::ranges::count(factor->reals(), 0.0) > 0) continue;
      add({product->operands[1 - scale], product->operands[scale], operand(1 - side)},
          [op = op_, side](In x) {
            const Wire shift = x[2] / x[1];
            return (side == 0 ? x[0].then(op, {shift}) : shift.then(op, {x[0]})) * x[1];
          });
    }
  }

  void product_identities() {
    // x * clip(x + 3, 0, 6) is six times a hard swish.
    for (const size_t side : {0, 1}) {
      const Node* clip = from(side, "Clip");
      if (clip != nullptr && graph_.producer(clip->operands[0], "Add") != nullptr)
        add(node_.results, [](In y) { return y[0] / 6 * 6; });
    }
    if (from(0, "Exp") != nullptr && from(1, "Exp") != nullptr) {
      add({from(0, "Exp")->operands[0], from(1, "Exp")->operands[0]},
          [](In x) { return (x[0] + x[1]).then("Exp"); });
    }
  }

  void quotient_identities() {
    // Nested divisions become one, whose products may leave the range.
    if (const Node* above = from(0, "Div")) {
      add({above->operands[0], above->operands[1], operand(1)},
          [](In x) { return x[0] / (x[1] * x[2]); });
    }
    if (const Node* below = from(1, "Div")) {
      add({operand(0), below->operands[0], below->operands[1]},
          [](In x) { return x[0] * x[2] / x[1]; });
    }
    if (const Node* power = from(1, "Pow"); power != nullptr && has_one_dtype(*power)) {
      add({operand(0), power->operands[0], power->operands[1]},
          [](In x) { return x[0] * x[1].then("Pow", {-x[2]}); });
    }
    const Node* below = from(1, "Exp");
    if (below == nullptr) return;
    add({operand(0), below->operands[0]}, [](In x) { return x[0] * (-x[1]).then("Exp"); });
    if (const Node* above = from(0, "Exp")) {
      add({above->operands[0], below->operands[0]}, [](In x) { return (x[0] - x[1]).then("Exp"); });
    }
  }

  void log_identities() {
    if (const Node* exp = from(0, "Exp")) add(exp->operands, [](In x) { return x[0]; });
    if (const Node* root = from(0, "Sqrt"))
      add(root->operands, [](In x) { return x[0].then("Log") * 0.5; });
    if (const Node* power = from(0, "Pow"); power != nullptr && has_one_dtype(*power)) {
      add(power->operands, [](In x) { return x[0].then("Abs").then("Log") * x[1]; });
    }
  }

  void power_identities() {
    if (const Node* exp = from(0, "Exp"); exp != nullptr && has_one_dtype(node_)) {
      add({exp->operands[0], operand(1)}, [](In x) { return (x[0] * x[1]).then("Exp"); });
    }
    const Tensor* exponent = graph_.constant(operand(1));
    if (exponent == nullptr) return;
    const auto when = [&](double value, Wire (*build)(In)) {
      if (exponent->all_equal(value)) add({operand(0)}, build);
    };
    when(2, [](In x) { return x[0] * x[0]; });
    when(3, [](In x) { return x[0] * x[0] * x[0]; });
    when(-1, [](In x) { return 1 / x[0]; });
    when(0.5, [](In x) { return x[0].then("Sqrt"); });
    when(-0.5, [](In x) { return 1 / x[0].then("Sqrt"); });
  }

  bool has_one_dtype(const Node& node) const {
    return graph_.type(node.operands[0]).dtype == graph_.type(node.operands[1]).dtype;
  }

  void requantisations() {
    if (op_ == "QuantizeLinear") requantised_result();
    if (op_ == "DequantizeLinear") merged_pairs();
    if (op_ == "Add") {
      for (const size_t side : {0, 1}) {
        if (const Node* product = from(side, "MatMul")) rounded_bias(*product);
      }
    }
    if (op_ != "Conv" && op_ != "ConvTranspose" && op_ != "Gemm") return;
    if (node_.has_operand(2)) rounded_bias(node_);
    if (from(0, "DequantizeLinear") != nullptr && graph_.constant(operand(1)) != nullptr)
      rounded_weights();
  }

  /// Whether `id` comes from an op on dequantised values, perhaps through a bias or an activation.
  bool ends_group(ValueId id, int depth = 3) const {
    const Node* op = id == kOmitted ? nullptr : graph_.producer(id);
    if (op == nullptr || op->op.name() == "DequantizeLinear" || depth == 0) return false;
    const bool fusible =
        op->op.name() == "Relu" || op->op.name() == "Clip" || op->op.name() == "Add";
    return std::ranges::any_of(op->operands, [&](ValueId source) {
      return source != kOmitted && (graph_.producer(source, "DequantizeLinear") != nullptr ||
                                    (fusible && ends_group(source, depth - 1)));
    });
  }

  void requantised_result() {
    if (!ends_group(operand(0))) return;
    for (const double step : {-1, 1}) {
      add(node_.results, [step](In y) {
        const DType dtype = y[0].dtype();
        const Wire moved =
            at_least(y[0].cast(DType::I32) + step, static_cast<double>(lowest(dtype)));
        return at_most(moved, static_cast<double>(highest(dtype))).cast(dtype);
      });
    }
  }

  /// The node's result, moved either way by `distance` of the largest of two scales each.
  void within(ValueId first_scale, ValueId second_scale,
              Wire (*distance)(const Wire&, const Wire&)) {
    for (const double direction : {-1, 1}) {
      add({node_.results[0], first_scale, second_scale}, [=](In x) {
        return x[0] + (distance(largest_of(x[1]), largest_of(x[2])) * direction).cast(x[0].dtype());
      });
    }
  }

  void rounded_bias(const Node& product) {
    const Node* left = graph_.producer(product.operands[0], "DequantizeLinear");
    const Node* right = graph_.producer(product.operands[1], "DequantizeLinear");
    if (left == nullptr || right == nullptr) return;
    within(left->operands[1], right->operands[1],
           [](const Wire& a, const Wire& b) { return a * b * 0.5; });
  }

  /// Float weights in a group may be put on 256 steps that span them, and the bias on that step
  /// times the input's scale.
  void rounded_weights() {
    double step = 0;
    for (const double weight : graph_.data(operand(1)).reals())
      step = std::max(step, 2 * std::abs(weight) / 255);
    const ValueId scale = from(0, "DequantizeLinear")->operands[1];
    for (const double direction : {-1, 1}) {
      add({node_.results[0], operand(0), operand(1), scale}, [=, op = node_.op](In x) {
        const Wire steps = x[2].constant(Tensor::filled(x[2].type(), step));
        const Wire largest = largest_of(x[3]).cast(x[0].dtype());
        const Wire reach = x[1].then("Abs").then(op.name(), {steps}, op.attrs()).then("Abs");
        return x[0] + ((reach + (largest * step)) * direction);
      });
    }
  }

  /// Two pairs are within half a step of each of the clipped input, and one merged pair, whose step
  /// is no larger than either, within another.
  void merged_pairs() {
    const Node* second = from(0, "QuantizeLinear");
    const Node* between =
        second != nullptr ? graph_.producer(second->operands[0], "DequantizeLinear") : nullptr;
    if (between == nullptr || graph_.producer(between->operands[0], "QuantizeLinear") == nullptr)
      return;
    within(between->operands[1], operand(1), [](const Wire& a, const Wire& b) { return a + b; });
  }

  const Graph& graph_;
  const Node& node_;
  std::string_view op_;
  std::vector<Form>& forms_;
  Term term_{};
};

}  // namespace

std::vector<Form> other_forms(const Graph& graph, const Node& node, const Contract& contract) {
  std::vector<Form> forms;
  Finder finder(graph, node, forms);
  for (const Term term : {Term::CompositeForms, Term::Identities, Term::Requantisation}) {
    if (contract.allows(term)) finder.find(term);
  }
  return forms;
}

ValueId round_trip_source(const Graph& graph, const Node& node) {
  const Node* first =
      node.op.is(Primitive::Cast) ? graph.producer(node.operands[0], "Cast") : nullptr;
  if (first == nullptr) return kOmitted;
  const DType outer = graph.type(first->operands[0]).dtype;
  const DType inner = graph.type(node.operands[0]).dtype;
  const bool widens = is_float(outer) && is_float(inner) && byte_size(inner) > byte_size(outer);
  return widens && graph.type(node.results[0]).dtype == outer ? first->operands[0] : kOmitted;
}

}  // namespace tgauge::reference
