#include <algorithm>
#include <span>

#include "ir/ops/groups.h"
#include "reference/forms/finder.h"

namespace tgauge::reference {
namespace {

bool holds_lowest(const Tensor& x) {
  return std::ranges::count(x.reals(), -float_format(x.dtype()).max_finite) > 0;
}

struct Identities : Finder {
  void find() {
    if (node.operands.empty() || !is_float(graph.type(operand(0)).dtype)) return;
    if (op == Op::Mul) product_identities();
    if (op == Op::Add || op == Op::Sub) factored_scale();
    if (op == Op::Clip || op == Op::Relu || op == Op::Max) gate_in_sixths();
    if (is_normalisation(node.op.def())) factored_normalisation();
    if (op == Op::Div) quotient_identities();
    if (op == Op::Log) log_identities();
    if (op == Op::Pow) power_identities();
    if (const Node* square = op == Op::Sqrt ? from(0, Op::Mul) : nullptr;
        square != nullptr && square->operands[0] == square->operands[1]) {
      add(Form::RootOfSquare, {square->operands[0]}, [](In x) { return x[0].then(Op::Abs); });
    }
  }

  /// x * c + b as (x + b / c) * c, the form of a dequantisation, for constants b and c.
  void factored_scale() {
    if (!allows(Form::FactoredScale) && !allows(Form::FactoredBias)) return;
    for (const size_t side : {0, 1}) {
      const Tensor* bias = graph.constant(operand(1 - side));
      if (bias == nullptr || (!allows(Form::UnboundedMasks) && holds_lowest(*bias))) continue;
      if (const Node* product = from(side, Op::Mul)) {
        const size_t scale = graph.constant(product->operands[1]) != nullptr ? 1 : 0;
        if (!is_divisor(product->operands[scale])) continue;
        add(Form::FactoredScale,
            {product->operands[1 - scale], product->operands[scale], operand(1 - side)},
            [own = op, side](In x) {
              const Wire shift = x[2] / x[1];
              return (side == 0 ? x[0].then(own, {shift}) : shift.then(own, {x[0]})) * x[1];
            });
      } else if (has_scale_upstream(operand(side))) {
        // Any c that isn't a power of two gives the same roundings, so 3 stands for all.
        add(Form::FactoredBias, node.operands,
            [own = op](In x) { return (x[0] / 3).then(own, {x[1] / 3}) * 3; });
      }
    }
  }

  /// Whether a constant factor or divisor could be moved down to this value.
  bool has_scale_upstream(ValueId id) const {
    static const OpList passing = {Op::Relu,        Op::LeakyRelu,     Op::PRelu,
                                   Op::Clip,        Op::Neg,           Op::MaxPool,
                                   Op::AveragePool, Op::GlobalMaxPool, Op::GlobalAveragePool,
                                   Op::ReduceMax,   Op::ReduceMin,     Op::ReduceMean,
                                   Op::ReduceSum,   Op::Gather};
    for (const Node* step = graph.producer(id); step != nullptr;
         step = graph.producer(step->operands[0])) {
      const Op own = step->op.id();
      if (own == Op::DequantizeLinear) return true;
      if (own == Op::Mul || own == Op::Div)
        return is_divisor(step->operands[1]) || (own == Op::Mul && is_divisor(step->operands[0]));
      if (step->op.def().family != Family::Movement && !is_among(own, passing)) break;
    }
    return false;
  }

  bool is_divisor(ValueId id) const {
    return graph.constant(id) != nullptr && std::ranges::count(graph.data(id).reals(), 0.0) == 0;
  }

  /// The same for the constant scale and bias with which a normalisation ends.
  void factored_normalisation() {
    const TensorType& result = graph.type(node.results[0]);
    const auto is_own_constant = [&](ValueId id) {
      return id != kOmitted && graph.constant(id) != nullptr &&
             graph.type(id).dtype == result.dtype;
    };
    if (node.operands.size() < 3 || result.rank() < (op == Op::LayerNormalization ? 1 : 2) ||
        !std::ranges::all_of(std::span(node.operands).subspan(1), is_own_constant) ||
        !is_divisor(operand(1)))
      return;
    const auto spread = [by_channel = op != Op::LayerNormalization, rank = result.rank()](
                            const Wire& x) { return by_channel ? x.along(1, rank) : x; };
    if (op == Op::BatchNormalization) {
      add(Form::FactoredBias, node.operands, [spread, epsilon = node.op.real("epsilon")](In x) {
        const Wire scale = x[1] / (x[4] + epsilon).then(Op::Sqrt);
        return (x[0] + spread((x[2] - (x[3] * scale)) / scale)) * spread(scale);
      });
      return;
    }
    add(Form::FactoredBias, {node.results[0], operand(1), operand(2)}, [spread](In x) {
      const Wire standard = (alone(x[0]) - spread(x[2])) / spread(x[1]);
      return (standard + spread(x[2] / x[1])) * spread(x[1]);
    });
  }

  /// A hard swish or hard sigmoid that is spelled out may become the op, which has x / 6 + 0.5.
  void gate_in_sixths() {
    const Node* sum = from(0, Op::Add);
    if (sum == nullptr || std::ranges::count(node.operands, kOmitted) > 0) return;
    for (const size_t side : {0, 1}) {
      const Tensor* shift = graph.constant(sum->operands[side]);
      if (shift == nullptr || !shift->all_equal(3)) continue;
      ValueIds operands = node.operands;
      operands[0] = sum->operands[1 - side];
      add(Form::GateInSixths, operands, [own = op](In x) {
        return (((x[0] * (1.0 / 6)) + 0.5) * 6).then(own, {x.begin() + 1, x.end()});
      });
    }
  }

  void product_identities() {
    // x * clip(x + 3, 0, 6) is six times a hard swish.
    for (const size_t side : {0, 1}) {
      const Node* clip = from(side, Op::Clip);
      if (clip != nullptr && graph.producer(clip->operands[0], Op::Add) != nullptr)
        add(Form::ScaledHardSwish, node.results, [](In y) { return y[0] / 6 * 6; });
    }
    if (from(0, Op::Exp) != nullptr && from(1, Op::Exp) != nullptr) {
      add(Form::MergedExponentials, {from(0, Op::Exp)->operands[0], from(1, Op::Exp)->operands[0]},
          [](In x) { return (x[0] + x[1]).then(Op::Exp); });
    }
  }

  void quotient_identities() {
    // Nested divisions become one, whose products may leave the range.
    if (const Node* above = from(0, Op::Div)) {
      add(Form::MergedDivisions, {above->operands[0], above->operands[1], operand(1)},
          [](In x) { return x[0] / (x[1] * x[2]); });
    }
    if (const Node* below = from(1, Op::Div)) {
      add(Form::MergedDivisions, {operand(0), below->operands[0], below->operands[1]},
          [](In x) { return x[0] * x[2] / x[1]; });
    }
    if (const Node* power = from(1, Op::Pow); power != nullptr && has_one_dtype(*power)) {
      add(Form::NegatedExponent, {operand(0), power->operands[0], power->operands[1]},
          [](In x) { return x[0] * x[1].then(Op::Pow, {-x[2]}); });
    }
    const Node* below = from(1, Op::Exp);
    if (below == nullptr) return;
    add(Form::NegatedExponent, {operand(0), below->operands[0]},
        [](In x) { return x[0] * (-x[1]).then(Op::Exp); });
    if (const Node* above = from(0, Op::Exp)) {
      add(Form::MergedExponentials, {above->operands[0], below->operands[0]},
          [](In x) { return (x[0] - x[1]).then(Op::Exp); });
    }
  }

  void log_identities() {
    if (const Node* exp = from(0, Op::Exp))
      add(Form::SimplifiedLogarithms, exp->operands, [](In x) { return x[0]; });
    if (const Node* root = from(0, Op::Sqrt))
      add(Form::SimplifiedLogarithms, root->operands,
          [](In x) { return x[0].then(Op::Log) * 0.5; });
    if (const Node* power = from(0, Op::Pow); power != nullptr && has_one_dtype(*power)) {
      add(Form::SimplifiedLogarithms, power->operands,
          [](In x) { return x[0].then(Op::Abs).then(Op::Log) * x[1]; });
    }
  }

  void power_identities() {
    if (const Node* exp = from(0, Op::Exp); exp != nullptr && has_one_dtype(node)) {
      add(Form::MergedExponentials, {exp->operands[0], operand(1)},
          [](In x) { return (x[0] * x[1]).then(Op::Exp); });
    }
    const Tensor* exponent = graph.constant(operand(1));
    if (exponent == nullptr) return;
    const auto when = [&](double value, Wire (*build)(In)) {
      if (exponent->all_equal(value)) add(Form::ConstantPowers, {operand(0)}, build);
    };
    when(2, [](In x) { return x[0] * x[0]; });
    when(3, [](In x) { return x[0] * x[0] * x[0]; });
    when(-1, [](In x) { return 1 / x[0]; });
    when(0.5, [](In x) { return x[0].then(Op::Sqrt); });
    when(-0.5, [](In x) { return 1 / x[0].then(Op::Sqrt); });
  }

  bool has_one_dtype(const Node& node) const {
    return graph.type(node.operands[0]).dtype == graph.type(node.operands[1]).dtype;
  }
};

}  // namespace

void find_identities(const Finder& finder) { Identities{finder}.find(); }

}  // namespace tgauge::reference
