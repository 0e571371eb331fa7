#include <algorithm>
#include <cmath>

#include "reference/forms/finder.h"

namespace tgauge::reference {
namespace {

/// An integer kernel scales by a multiplier of 15 bits or more, so it is this close, in steps.
constexpr double kNearTie = 0x1p-6;

struct Requantisation : Finder {
  void find() {
    if (op == Op::QuantizeLinear) requantised_result();
    if (op == Op::DequantizeLinear) merged_pairs();
    if (op == Op::Add || op == Op::Sub) sum_in_steps();
    if (op == Op::Clip) clip_in_steps();
    if (op == Op::Add) {
      for (const size_t side : {0, 1}) {
        const Node* product = from(side, Op::MatMul);
        if (product == nullptr) continue;
        rounded_bias(*product);
        // With a constant bias, the two may first become one Gemm.
        if (graph.constant(operand(1 - side)) != nullptr) rounded_weights(*product);
      }
    }
    if (op != Op::Conv && op != Op::ConvTranspose && op != Op::Gemm) return;
    if (node.has_operand(2)) rounded_bias(node);
    rounded_weights(node);
  }

  bool is_loose() const { return allows(Form::LooseRequantisation); }

  bool is_view(const Node& other) const {
    if (other.op.def().family != Family::Movement || other.operands.size() != 1) return false;
    return is_loose() || !other.op.is(Op::Resize) || other.op.choice("mode") == "nearest";
  }

  /// Compilers drop idle nodes, and move quantisations through views, before they look for groups.
  ValueId behind_views(ValueId id) const {
    while (const Node* view = graph.producer(id)) {
      const bool is_idle_cast =
          view->op.is(Op::Cast) && graph.type(view->operands[0]) == graph.type(id);
      if (!is_idle_cast && !is_view(*view)) break;
      id = view->operands[0];
    }
    return id;
  }
  const Node* source(ValueId id, Op wanted) const {
    return graph.producer(behind_views(id), wanted);
  }

  /// Whether `id` comes from an op on dequantised values, perhaps through a bias or an activation.
  bool ends_group(ValueId id, int depth = 3) const {
    const Node* last = graph.producer(id);
    if (last != nullptr && behind_views(id) != id && source(id, Op::DequantizeLinear) == nullptr)
      last = graph.producer(behind_views(id));
    if (last == nullptr || last->op.is(Op::DequantizeLinear) || depth == 0) return false;
    const bool fusible = last->op.is_any({Op::Relu, Op::Clip, Op::Add});
    return std::ranges::any_of(last->operands, [&](ValueId earlier) {
      return earlier != kOmitted && (source(earlier, Op::DequantizeLinear) != nullptr ||
                                     (fusible && ends_group(earlier, depth - 1)));
    });
  }

  void requantised_result() {
    if (!ends_group(operand(0))) return;
    for (const double direction : {-1, 1}) {
      if (is_loose()) {
        one_step_off(direction);
      } else {
        near_tie(direction);
      }
    }
  }

  void one_step_off(double direction) {
    add(Form::LooseRequantisation, node.results, [direction](In y) {
      const DType dtype = y[0].dtype();
      const Wire moved =
          at_least(y[0].cast(DType::I32) + direction, static_cast<double>(lowest(dtype)));
      return at_most(moved, static_cast<double>(highest(dtype))).cast(dtype);
    });
  }

  void near_tie(double direction) {
    add(Form::RequantisedTies, given_operands(), [direction, attrs = node.op.attrs()](In x) {
      const Wire shift = alone(largest_of(x[1]) * (direction * kNearTie));
      const Wire moved = alone(alone(x[0].cast(DType::F32)) + shift);
      return moved.then(Op::QuantizeLinear, {x.begin() + 1, x.end()}, attrs);
    });
  }

  /// The node's result, moved either way by `distance` of the largest of two scales each.
  void within(Form form, ValueId first_scale, ValueId second_scale,
              const std::function<Wire(const Wire&, const Wire&)>& distance) {
    for (const double direction : {-1, 1}) {
      add(form, {node.results[0], first_scale, second_scale}, [=](In x) {
        return x[0] + (distance(largest_of(x[1]), largest_of(x[2])) * direction).cast(x[0].dtype());
      });
    }
  }

  /// A Gemm's factors may scale the step, and what is rounded to it.
  static double gain_of(const Operation& product) {
    if (!product.is(Op::Gemm)) return 1;
    return std::max(1.0, std::abs(product.real("alpha"))) *
           std::max(1.0, std::abs(product.real("beta")));
  }

  void rounded_bias(const Node& product) {
    const Node* left = source(product.operands[0], Op::DequantizeLinear);
    const Node* right = source(product.operands[1], Op::DequantizeLinear);
    if (left == nullptr || right == nullptr) return;
    within(Form::RoundedBias, left->operands[1], right->operands[1],
           [gain = gain_of(product.op)](const Wire& a, const Wire& b) {
             return a * b * (0.5 * gain);
           });
  }

  /// What is added to a dequantised value may be divided by its scale, and the sum scaled again.
  void sum_in_steps() {
    for (const size_t side : {0, 1}) {
      const Node* dequantised = from(side, Op::DequantizeLinear);
      if (dequantised == nullptr) continue;
      add(Form::SumInSteps, {operand(0), operand(1), dequantised->operands[1]}, [own = op](In x) {
        const Wire scale = largest_of(x[2]).cast(x[0].dtype());
        return (x[0] / scale).then(own, {x[1] / scale}) * scale;
      });
    }
  }

  /// So may the bounds of a clip, which are then shifted by the zero point and back.
  void clip_in_steps() {
    const Node* dequantised = from(0, Op::DequantizeLinear);
    if (dequantised == nullptr || byte_size(graph.type(dequantised->operands[0]).dtype) > 1) return;
    for (const double direction : {-1, 1}) {
      add(Form::SumInSteps, {node.results[0], dequantised->operands[1]}, [=](In x) {
        const Wire size = x[0].then(Op::Abs) + (largest_of(x[1]) * 256).cast(x[0].dtype());
        return alone(x[0]) + alone(size * (direction * 4 * kF32Format.unit_roundoff));
      });
    }
  }

  /// Float weights in a group may be put on 256 steps that span them, and the bias on that step
  /// times the input's scale.
  void rounded_weights(const Node& product) {
    const ValueIds& factors = product.operands;
    const Node* dequantised = source(factors[0], Op::DequantizeLinear);
    const Tensor* weights = graph.constant(factors[1]);
    if (dequantised == nullptr || weights == nullptr) return;
    double step = 0;
    for (const double weight : weights->reals()) step = std::max(step, 2 * std::abs(weight) / 255);
    const ValueId scale = dequantised->operands[1];
    for (const double direction : {-1, 1}) {
      add(Form::RoundedWeights, {node.results[0], factors[0], factors[1], scale},
          [=, own = product.op](In x) {
            const Wire steps = x[2].constant(Tensor::filled(x[2].type(), step));
            const Wire largest = largest_of(x[3]).cast(x[0].dtype());
            const Wire reach =
                x[1].then(Op::Abs).then(own.id(), {steps}, own.attrs()).then(Op::Abs);
            return x[0] + ((reach + (largest * (step * gain_of(own)))) * direction);
          });
    }
  }

  /// Two pairs are within half a step of each of the clipped input, and one merged pair, whose step
  /// is no larger than either, within another.
  void merged_pairs() {
    const Node* second = source(operand(0), Op::QuantizeLinear);
    const Node* between =
        second != nullptr ? source(second->operands[0], Op::DequantizeLinear) : nullptr;
    if (between == nullptr || source(between->operands[0], Op::QuantizeLinear) == nullptr) return;
    if (!is_loose() && has_own_grid(*between)) return;
    within(Form::MergedQuantisations, between->operands[1], operand(1),
           [](const Wire& a, const Wire& b) { return a + b; });
  }

  /// Whether another dequantisation has this one's dtype, its one scale and its zero point.
  bool has_own_grid(const Node& other) const {
    const auto same = [&](size_t position) {
      if (!node.has_operand(position) || !other.has_operand(position))
        return node.has_operand(position) == other.has_operand(position);
      const Tensor* own = graph.constant(operand(position));
      const Tensor* theirs = graph.constant(other.operands[position]);
      return own != nullptr && theirs != nullptr && own->size() == 1 && *own == *theirs;
    };
    return graph.type(operand(0)).dtype == graph.type(other.operands[0]).dtype && same(1) &&
           same(2);
  }
};

}  // namespace

void find_requantisations(const Finder& finder) { Requantisation{finder}.find(); }

}  // namespace tgauge::reference
