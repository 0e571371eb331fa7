#include "lowering/gradients/rules.h"

#include <algorithm>

#include "ir/ops/geometry.h"
#include "lowering/gradients/formulas.h"

namespace tgauge::gradients {
namespace {

using enum Op;

Wire zeros(const Wire& like, const Shape& shape) { return like.scalar(0).expand(shape); }

Ints inverse(const Ints& order) {
  Ints back(order.size());
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) back[order[axis]] = axis;
  return back;
}

class Rules {
 public:
  Rules(const Forward& node, const Wire& gradient)
      : node_(node), call_(node.call), x_(node.operands), g_(gradient) {}

  using Table = OpTable<Wires (Rules::*)() const>;

  static const Table& table() {
    static const Table rows{
        {"lowering/gradients/rules.cpp",
         {{{Add,  Sub, Mul, Div, Mod, Pow,  Min,  Max,  Abs,  Neg, Floor, Round,
            Sqrt, Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf, Where, Cast},
           &Rules::elementwise},
          {{Reshape}, &Rules::reshape},
          {{Transpose}, &Rules::transpose},
          {{Expand}, &Rules::expand},
          {{Slice}, &Rules::slice},
          {{Concat}, &Rules::concat},
          {{Pad}, &Rules::traced},
          {{GatherElements}, &Rules::gather},
          {{ScatterElements}, &Rules::scatter},
          {{ReduceSum}, &Rules::sum},
          {{ReduceProd, ReduceMax, ReduceMin}, &Rules::by_rows},
          {{CumSum}, &Rules::running_sum},
          {{CumProd}, &Rules::running_product},
          {{MatMul}, &Rules::product},
          {{Conv, ConvTranspose, MaxPool}, &Rules::window},
          {{Equal, Less, LessOrEqual, BitwiseAnd, BitwiseXor, BitShift, ArgMax, ArgMin},
           &Rules::makes_no_float}}}};
    return rows;
  }

 private:
  Wires makes_no_float() const { return Wires(x_.size()); }
  Wires reshape() const { return {g_.reshape(call_.shape())}; }
  Wires transpose() const { return {g_.transpose(inverse(permutation(call_)))}; }
  Wires expand() const { return {unbroadcast(g_, call_.shape())}; }
  Wires gather() const { return {added_at(zeros(g_, call_.shape()), x_[1], g_, call_.axis())}; }
  Wires sum() const { return {g_.reshape(kept_shape()).expand(call_.shape())}; }
  Wires running_product() const { return {pull_back_running_product(node_, g_)}; }
  Wires window() const { return pull_back_window(node_, g_); }

  static Wire added_at(const Wire& data, const Wire& indices, const Wire& terms, int64_t axis) {
    return data.then(Op::ScatterElements, {indices, terms}, {{"axis", axis}, {"reduction", "add"}});
  }

  /// Sums over the axes along which a tensor of `shape` was broadcast.
  Wire unbroadcast(Wire gradient, const Shape& shape) const {
    const Shape full = gradient.shape();
    const int64_t added = std::ssize(full) - std::ssize(shape);
    Ints axes;
    for (int64_t axis = 0; axis < std::ssize(full); ++axis) {
      if (full[axis] == 1 || (axis >= added && shape[axis - added] != 1)) continue;
      axes.push_back(axis);
      if (node_.fault == Fault::UnsummedBroadcast) gradient = gradient.slice(axis, 0, 1);
    }
    return (axes.empty() ? gradient : gradient.reduce(Op::ReduceSum, axes)).reshape(shape);
  }

  Wires elementwise() const {
    const Op op = call_.op.id();
    Wires parts(x_.size());
    if (op == Min || op == Max) parts = extreme(op);
    for (size_t k = 0; k < parts.size(); ++k) {
      if (!node_.varies[k] || is_step_function(op)) continue;
      if (!parts[k]) parts[k] = by_operand(op, k);
      parts[k] = unbroadcast(parts[k], x_[k].shape()).cast(x_[k].dtype());
    }
    return parts;
  }

  Wire by_operand(Op op, size_t k) const {
    if (op == Cast) return g_;
    if (op == Where) return k == 1 ? where(x_[0], g_, like(g_, 0)) : where(x_[0], like(g_, 0), g_);
    if (op != Pow) return pulled_back(op, k == 0, g_, x_.front(), x_.back(), node_.result);
    const Wire exponent = x_[1].cast(g_.dtype());
    return g_ * (k == 0 ? exponent * x_[0].then(Op::Pow, {exponent - 1})
                        : node_.result * x_[0].then(Op::Log));
  }

  /// As a chain of extremes of two.
  Wires extreme(Op op) const {
    Wires so_far{x_[0]};
    for (size_t k = 1; k + 1 < x_.size(); ++k)
      so_far.push_back(so_far.back().then(call_.op.id(), {x_[k]}));
    Wires parts(x_.size(), g_);
    for (size_t k = x_.size(); k-- > 1;) {
      parts[k] = pulled_back(op, false, parts[0], so_far[k - 1], x_[k], node_.result);
      parts[0] = pulled_back(op, true, parts[0], so_far[k - 1], x_[k], node_.result);
    }
    return parts;
  }

  Wires slice() const {
    const std::vector<SliceAxis> axes = slice_axes(call_);
    Ints pads(2 * axes.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].step != 1) return traced();
      pads[axis] = axes[axis].start;
      pads[axes.size() + axis] = call_.shape()[axis] - axes[axis].start - axes[axis].count;
    }
    return {axes.empty() ? g_ : g_.then(Op::Pad, {}, {{"pads", pads}})};
  }

  /// For a Slice or a Pad: the same op on positions tells where each element came from. The padding
  /// counts as one more element.
  Wires traced() const {
    const int64_t size = call_.type().size();
    const Wire positions = positions_in(x_[0]);
    Wires padding;
    if (call_.op.is(Pad)) padding.push_back(positions.scalar(static_cast<double>(size)));
    const Wire sources = positions.then(call_.op.id(), padding, call_.op.attrs());
    const Shape flat{g_.type().size()};
    const Wire sums = added_at(zeros(g_, {size + 1}), sources.reshape(flat), g_.reshape(flat), 0);
    Wires parts{sums.slice(0, 0, size).reshape(call_.shape())};
    if (call_.has(1)) parts.push_back(sums.slice(0, size, size + 1).reshape(call_.shape(1)));
    return parts;
  }

  Wires concat() const {
    Wires parts;
    int64_t start = 0;
    for (const Wire& operand : x_) {
      const int64_t end = start + operand.shape()[call_.axis()];
      parts.push_back(g_.slice(call_.axis(), std::exchange(start, end), end));
    }
    return parts;
  }

  Wires scatter() const {
    const std::string& reduction = call_.op.choice("reduction");
    if (call_.type(2).size() == 0) return {g_};
    if (reduction != "none" && reduction != "add") return pull_back_scatter(node_, g_);
    const Attrs axis{{"axis", call_.axis()}};
    return {reduction == "add"
                ? g_
                : g_.then(Op::ScatterElements, {x_[1], zeros(g_, call_.shape(2))}, axis),
            Wire(), g_.then(Op::GatherElements, {x_[1]}, axis)};
  }

  Shape kept_shape() const {
    Shape shape = call_.shape();
    for (const int64_t axis : reduced_axes(call_)) shape[axis] = 1;
    return shape;
  }

  /// With the terms of each result as a row of a matrix.
  Wires by_rows() const {
    const Ints reduced = reduced_axes(call_);
    if (reduced.empty()) return {g_};
    Ints order = count_up(0, call_.rank());
    std::erase_if(order, [&](int64_t axis) { return std::ranges::count(reduced, axis) > 0; });
    order.insert(order.end(), reduced.begin(), reduced.end());
    const Wire moved = x_[0].transpose(order);
    const int64_t count = g_.type().size();
    const Wire rows = moved.reshape({count, call_.type().size() / count});
    // Comparing with the result would fail where a term is computed again, and rounded otherwise.
    const Wire by_terms = call_.op.is(ReduceProd)
                              ? pull_back_product(rows, g_.reshape({count}), node_.fault)
                              : added_at(zeros(g_, rows.shape()),
                                         rows.then(call_.op.is(ReduceMax) ? Op::ArgMax : Op::ArgMin,
                                                   {}, {{"axis", 1}}),
                                         g_.reshape({count, 1}), 1);
    return {by_terms.reshape(moved.shape()).transpose(inverse(order))};
  }

  Wires running_sum() const {
    Attrs attrs = call_.op.attrs();
    attrs["reverse"] = call_.op.flag("reverse") ? 0 : 1;
    return {g_.then(Op::CumSum, {}, std::move(attrs))};
  }

  Wires product() const {
    const MatMulDims dims = matmul_dims(call_.shape(0), call_.shape(1));
    const auto matrices = [](const Wire& x, Shape batch, int64_t rows, int64_t columns) {
      batch.insert(batch.end(), {rows, columns});
      return x.reshape(batch);
    };
    const auto turned = [](const Wire& x) {
      Ints order = count_up(0, x.rank());
      std::swap(order.back(), order.end()[-2]);
      return x.transpose(order);
    };
    const Wire left = matrices(x_[0], dims.left_batch, dims.rows, dims.depth);
    const Wire right = matrices(x_[1], dims.right_batch, dims.depth, dims.columns);
    const Wire g = matrices(g_, dims.batch, dims.rows, dims.columns);
    return {unbroadcast(g.then(Op::MatMul, {turned(right)}), left.shape()).reshape(call_.shape(0)),
            unbroadcast(turned(left).then(Op::MatMul, {g}), right.shape()).reshape(call_.shape(1))};
  }

  const Forward& node_;
  const Call& call_;
  const Wires& x_;
  Wire g_;
};

}  // namespace

Wires pull_back(const Forward& node, const Wire& gradient) {
  return (Rules(node, gradient).*Rules::table().at(node.call.op.def()))();
}

const OpCoverage& rule_coverage() { return Rules::table(); }

Wire positions_in(const Wire& x) {
  return x.constant(Tensor::from_ints(count_up(0, x.type().size())).reshaped(x.shape()));
}

}  // namespace tgauge::gradients
