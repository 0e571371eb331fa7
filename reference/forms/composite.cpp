#include <algorithm>
#include <cmath>
#include <map>

#include "ir/ops/geometry.h"
#include "ir/ops/groups.h"
#include "reference/forms/finder.h"

namespace tgauge::reference {
namespace {

/// The op with its real defaults as ONNX's text writes them, 0.2 and not the f32 nearest to that.
const OpDef& with_decimal_defaults(const OpDef& op) {
  static const auto table = [] {
    std::map<Op, OpDef> ops;
    for (const OpDef* listed : all_ops()) {
      for (AttrSpec& spec : ops.emplace(listed->id, *listed).first->second.attrs) {
        if (spec.kind == AttrKind::Real && spec.fallback)
          spec.fallback = std::stod(to_string(*spec.fallback));
      }
    }
    return ops;
  }();
  return table.at(op.id);
}

struct CompositeForms : Finder {
  void find() {
    // ONNX's text leaves out only the sum, where early runtimes left out the whole op.
    if (is_reduction(node.op.def()) && node.op.def().is_composite() &&
        node.op.flag("noop_with_empty_axes") && node.op.ints("axes").empty()) {
      add(Form::IdleReduction, {operand(0)}, [](In x) { return x[0]; });
    }
    if (op == Op::Conv || op == Op::MaxPool || op == Op::AveragePool) negative_pads();
    if (op == Op::DequantizeLinear && has_zero_point()) distributed_scale();
    if (op == Op::DequantizeLinear) product_in_output_dtype();
    if (op == Op::DequantizeLinear && from(0, Op::QuantizeLinear) != nullptr) scaled_from_range();
    if (op == Op::QuantizeLinear && has_zero_point()) shifted_before_rounding();
    if (node.operands.empty() || !is_float(graph.type(operand(0)).dtype)) return;
    if (op == Op::Mod) remainder_by_quotient();
    if (is_normalisation(node.op.def()) && kHalves.contains(graph.type(operand(0)).dtype))
      scaled_before_rounding();
    // ONNX gives a NaN no sign, and this common formula makes it zero.
    if (op == Op::Sign)
      add(Form::SignOfNanIsZero, {operand(0)},
          [](In x) { return (x[0] > 0).cast(x[0].dtype()) - (x[0] < 0).cast(x[0].dtype()); });
    // ONNX's formula multiplies by a beta of 0, and its evaluator skips the bias.
    if (op == Op::Gemm && node.has_operand(2) && node.op.real("beta") == 0)
      add(Form::LiteralGemm, {node.results[0], operand(2)}, [](In x) { return x[0] + (x[1] * 0); });
    if (op == Op::Conv) fused_padding();
    if (op == Op::Clip) default_bounds();
    if (op == Op::AveragePool) counted_overhang();
    if (graph.type(operand(0)).dtype == DType::F64 && node.op.def().is_listed()) decimal_defaults();
    // ONNX defines these two by formulas that overflow early.
    if (op == Op::Softplus)
      add(Form::TextbookSoftplus, {operand(0)},
          [](In x) { return (x[0].then(Op::Exp) + 1).then(Op::Log); });
    if (op == Op::ReduceLogSumExp) {
      add(Form::TextbookLogSumExp, {operand(0)}, [attrs = node.op.attrs()](In x) {
        return x[0].then(Op::Exp).then(Op::ReduceLogSum, {}, attrs);
      });
    }
  }

  /// ONNX's formula for a pool's SAME pads turns negative under a long stride. Most stop it at
  /// zero, but taken at its word it crops the input, at either end if the amount is odd.
  void negative_pads() {
    if (!node.op.choice("auto_pad").starts_with("SAME")) return;
    const Call call = graph.call(node);
    const Window window = op == Op::Conv ? conv_window(node.op, call.shape(0), call.shape(1))
                                         : pool_window(node.op, call.shape());
    Ints spare;
    for (const WindowAxis& axis : window.axes)
      spare.push_back(
          std::max<int64_t>(axis.input - ((axis.output - 1) * axis.stride) - axis.span(), 0));
    if (std::ranges::count(spare, 0) == std::ssize(spare) || call.type().size() == 0) return;
    const Form form = op == Op::Conv ? Form::CroppingConv : Form::CroppingPools;
    for (const int64_t odd : {0, 1}) {
      add(form, node.operands, [spare, odd, own = node.op](In x) {
        Wire cropped = x[0];
        for (int64_t i = 0; i < std::ssize(spare); ++i) {
          const int64_t start = (spare[i] + odd) / 2;
          cropped = cropped.slice(i + 2, start, start + cropped.shape()[i + 2] - spare[i]);
        }
        return cropped.then(own.id(), {x.begin() + 1, x.end()}, own.attrs());
      });
    }
  }

  /// Zeros in front of a convolution may become its own pads, whose taps it may skip. That only
  /// shows where a weight isn't finite.
  void fused_padding() {
    const Node* pad = from(0, Op::Pad);
    if (pad == nullptr || pad->op.choice("mode") != "constant" ||
        node.op.choice("auto_pad") != "NOTSET")
      return;
    const Tensor* value = pad->has_operand(1) ? graph.constant(pad->operands[1]) : nullptr;
    if (pad->has_operand(1) && (value == nullptr || !value->all_equal(0))) return;
    const Ints& added = pad->op.ints("pads");
    const int64_t rank = graph.type(operand(0)).rank();
    if (pad->op.has("axes") || std::ranges::min(added) < 0 ||
        added[0] + added[1] + added[rank] + added[rank + 1] > 0)
      return;
    Ints pads = node.op.ints("pads");
    pads.resize(2 * (rank - 2));
    for (int64_t axis = 2; axis < rank; ++axis) {
      pads[axis - 2] += added[axis];
      pads[rank + axis - 4] += added[rank + axis];
    }
    Attrs attrs = node.op.attrs();
    attrs["pads"] = pads;
    ValueIds operands = given_operands();
    operands[0] = pad->operands[0];
    add(Form::FusedPadding, operands,
        [attrs](In x) { return x[0].then(Op::Conv, {x.begin() + 1, x.end()}, attrs); });
  }

  bool has_zero_point() const {
    if (!node.has_operand(2)) return false;
    const Tensor* zero_point = graph.constant(operand(2));
    return zero_point == nullptr || !zero_point->all_equal(0);
  }

  /// round(x / scale + zero_point) rounds the sum too, by at most u times the dtype's range.
  void shifted_before_rounding() {
    const DTypeSet dtypes{graph.type(operand(0)).dtype, graph.type(operand(1)).dtype};
    if (dtypes != DTypeSet{DType::F32}) return;
    const double steps =
        std::ldexp(kF32Format.unit_roundoff, bit_width(graph.type(operand(2)).dtype));
    for (const double direction : {-1, 1}) {
      add(Form::ShiftedQuantise, node.operands, [=, attrs = node.op.attrs()](In x) {
        const Wire scale = largest_of(x[1]);
        const Wire quotient = alone(alone(x[0]) / scale);
        // The sum holds an exact tie exactly.
        const Wire is_tie =
            (quotient - quotient.then(Op::Floor)).then(Op::Equal, {scale.scalar(0.5)});
        const Wire moved =
            alone(x[0]) + alone(where(is_tie, scale.scalar(0), scale * (direction * steps)));
        return alone(moved).then(Op::QuantizeLinear, {x[1], x[2]}, attrs);
      });
    }
  }

  /// x * scale - zero_point * scale, as one multiply-add.
  void distributed_scale() {
    add(Form::DistributedDequantise, node.operands, [attrs = node.op.attrs()](In x) {
      const auto scaled = [&](const Wire& zero) {
        return x[0]
            .constant(Tensor::filled(x[0].type(), 0))
            .then(Op::DequantizeLinear, {x[1], zero}, attrs);
      };
      return x[0].then(Op::DequantizeLinear, {x[1]}, attrs) + scaled(x[2]);
    });
  }

  /// A pair may become one op that knows only the ends of the range: low + level * (high - low) /
  /// levels. Each end, their difference, the quotient and the product are rounded at that size.
  void scaled_from_range() {
    const double steps =
        5 * std::ldexp(kF32Format.unit_roundoff, bit_width(graph.type(operand(0)).dtype));
    for (const double direction : {-1, 1}) {
      add(Form::FakeQuantise, {node.results[0], operand(1)}, [=](In x) {
        return alone(x[0]) + alone(largest_of(x[1]) * (direction * steps)).cast(x[0].dtype());
      });
    }
  }

  /// By ONNX's text the output's dtype is also that of the product, so both factors are rounded.
  void product_in_output_dtype() {
    const DType dtype = graph.type(node.results[0]).dtype;
    if (!kHalves.contains(dtype)) return;
    Attrs attrs = node.op.attrs();
    attrs.erase("output_dtype");
    add(Form::NarrowDequantise, given_operands(), [dtype, attrs](In x) {
      const auto dequantised = [&](const Wire& steps, const Wires& parameters) {
        return steps.then(Op::DequantizeLinear, parameters, attrs).cast(dtype);
      };
      const auto ones = [&](DType of, const Shape& shape) {
        return x[0].constant(Tensor::filled({of, shape}, 1));
      };
      Wires unit(x.begin() + 1, x.end());
      unit[0] = ones(DType::F32, x[1].shape());
      const Wire steps = dequantised(x[0], unit);
      return steps * dequantised(ones(x[0].dtype(), x[0].shape()), {x[1].cast(DType::F32)});
    });
  }

  /// A kernel for halves works in f32 to the end, and may fold the scale into the deviation's
  /// reciprocal. In the expansion, a cast parts the two.
  void scaled_before_rounding() {
    const DType result = graph.type(node.results[0]).dtype;
    add(Form::WideNormalisation, node.operands, [own = node.op, result](In x) {
      Wires wide;
      for (const Wire& half : x) wide.push_back(half.cast(DType::F32));
      return wide[0].then(own.id(), {wide.begin() + 1, wide.end()}, own.attrs()).cast(result);
    });
  }

  /// x - y * trunc(x / y), whose roundings the exact remainder doesn't have. For an infinite y it
  /// is NaN, where ONNX's text asks for x or y.
  void remainder_by_quotient() {
    const auto formula = [truncates = node.op.flag("fmod")](In x) {
      const Wire quotient = x[0] / x[1];
      const Wire whole = truncates
                             ? quotient.then(Op::Abs).then(Op::Floor) * quotient.then(Op::Sign)
                             : quotient.then(Op::Floor);
      return x[0] - (x[1] * whole);
    };
    if (allows(Form::ModByInfinity)) return add(Form::ModByInfinity, node.operands, formula);
    add(Form::ModByQuotient, {operand(0), operand(1), node.results[0]},
        [formula](In x) { return where(x[1].then(Op::IsInf), x[2], formula(x)); });
  }

  /// Only f64 can tell a default such as 1e-5 from the f32 that an attribute would hold.
  void decimal_defaults() {
    const OpDef& decimal = with_decimal_defaults(node.op.def());
    const auto differs = [&](const AttrSpec& spec) {
      return !node.op.has(spec.name) &&
             spec.fallback != node.op.def().attr_named(spec.name).fallback;
    };
    if (std::ranges::none_of(decimal.attrs, differs)) return;
    add(Form::DecimalDefaults, node.operands, [own = Operation(decimal, node.op.attrs())](In x) {
      ValueIds operands;
      for (const Wire& wire : x) operands.push_back(wire.id());
      return Wire(x[0].builder(), x[0].builder().add(own, operands).front());
    });
  }

  /// With `ceil_mode`, a last window may reach past the pads. That part is no padding, but one
  /// of ONNX's own tests counts it, in a dilated window.
  void counted_overhang() {
    if (!node.op.flag("ceil_mode") || !node.op.flag("count_include_pad")) return;
    const Window window = pool_window(node.op, graph.type(operand(0)).shape);
    Ints pads = window.each(&WindowAxis::pad_before);
    for (const WindowAxis& axis : window.axes) {
      const int64_t end = ((axis.output - 1) * axis.stride) + axis.span() - axis.pad_before;
      pads.push_back(std::max(axis.pad_after, end - axis.input));
    }
    Attrs attrs = node.op.attrs();
    attrs.erase("auto_pad");
    attrs["ceil_mode"] = 0;
    attrs["pads"] = pads;
    const bool is_dilated = std::ranges::any_of(window.each(&WindowAxis::dilation),
                                                [](int64_t step) { return step > 1; });
    const Form form = is_dilated ? Form::DilatedOverhang : Form::CountedOverhang;
    add(form, {operand(0)}, [attrs, shape = window.result()](In x) {
      Wire mean = x[0].then(Op::AveragePool, {}, attrs);
      for (int64_t axis = 2; axis < mean.rank(); ++axis) mean = mean.slice(axis, 0, shape[axis]);
      return mean;
    });
  }

  /// By ONNX's text an omitted bound is the largest finite number; its evaluator applies none.
  void default_bounds() {
    const bool has_least = node.has_operand(1);
    const bool has_most = node.has_operand(2);
    if (has_least && has_most) return;
    add(Form::FiniteClipBounds, node.results, [=](In y) {
      const double largest = float_format(y[0].dtype()).max_finite;
      const Wire raised = has_least ? y[0] : at_least(y[0], -largest);
      return has_most ? raised : at_most(raised, largest);
    });
  }
};

}  // namespace

void find_composite_forms(const Finder& finder) { CompositeForms{finder}.find(); }

}  // namespace tgauge::reference
