#include "reference/estimate/backward.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ir/graph/gradient.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/wire.h"
#include "ir/ops/op_table.h"
#include "reference/kernels/indexing.h"

namespace tgauge::reference {
namespace {

/// A node through which a gradient goes back to the operand number `i`.
struct Back {
  const Call& call;
  Wires x;
  Wire y;
  Wire dy;
  size_t i;

  const Operation& op() const { return call.op; }
  Wire zeros(const Shape& shape) const { return dy.scalar(0).expand(shape); }
  /// A result of a reduction, stretched back over the reduced axes.
  Wire unreduced(const Wire& reduced) const {
    Shape kept = call.shape();
    for (const int64_t axis : reduced_axes(call)) kept[axis] = 1;
    return reduced.reshape(kept).expand(call.shape());
  }
};

/// Returns the gradient by that operand, which may still be broadcast.
using Rule = Wire (*)(const Back&);

Wire summed_to(const Wire& x, const Shape& shape) {
  Ints axes;
  const int64_t added = x.rank() - std::ssize(shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return x.reduce(Op::ReduceSum, axes).reshape(shape);
}

Wire is_equal(const Wire& a, const Wire& b) { return a.then(Op::Equal, {b}).cast(a.dtype()); }

Wire anywhere_between(const Wire& choice, const Wire& least, const Wire& most) {
  return choice.then(Op::Unspecified, {least, most}, {{"of", "Range"}});
}

/// Where several operands tie for an extreme, a compiler may split the gradient in any way.
Wire share_of(const Wire& is_extreme, const Wire& extremes) {
  const Wire even = is_extreme / extremes;
  return anywhere_between(even, even.then(Op::Floor), is_extreme.expand(even.shape()));
}

Wire extreme(const Back& in) {
  Wire extremes = is_equal(in.x[0], in.y);
  for (const Wire& other : std::span(in.x).subspan(1)) extremes = extremes + is_equal(other, in.y);
  return in.dy * share_of(is_equal(in.x[in.i], in.y), extremes);
}

Wire reduced_extreme(const Back& in) {
  const Wire is_extreme = is_equal(in.x[0], in.unreduced(in.y));
  return in.unreduced(in.dy) *
         share_of(is_extreme, is_extreme.reduce(Op::ReduceSum, reduced_axes(in.call)));
}

Wire magnitude(const Back& in) {
  const Wire sign = in.x[0].then(Op::Sign);
  const Wire at_zero = is_equal(sign, sign.scalar(0));
  return in.dy * anywhere_between(sign, sign - at_zero, sign + at_zero);
}

Wire raised(const Back& in) {
  if (in.i == 1) return (in.dy * in.y * in.x[0].then(Op::Log)).cast(in.x[1].dtype());
  const Wire exponent = in.x[1].cast(in.y.dtype());
  return in.dy * exponent * in.x[0].then(Op::Pow, {exponent - 1});
}

Wire one_less(const Wire& x) { return x.scalar(1) - x; }

/// A compiler may also go through the exponential, which gives NaN where that overflows.
Wire sigmoid(const Back& in) {
  return (in.dy * in.y * one_less(in.y)) + ((-in.x[0]).then(Op::Exp) * 0);
}

Wire arcsine(const Back& in) { return in.dy / one_less(in.x[0] * in.x[0]).then(Op::Sqrt); }

Wire transposition(const Back& in) {
  const Ints perm = permutation(in.call);
  Ints inverse(perm.size());
  for (int64_t axis = 0; axis < std::ssize(perm); ++axis) inverse[perm[axis]] = axis;
  return in.dy.transpose(inverse);
}

Wire concatenation(const Back& in) {
  const int64_t axis = in.call.axis();
  int64_t start = 0;
  for (const Wire& earlier : std::span(in.x).first(in.i)) start += earlier.shape()[axis];
  return in.dy.slice(axis, start, start + in.x[in.i].shape()[axis]);
}

Wire gathering(const Back& in) {
  return in.zeros(in.call.shape())
      .then(Op::ScatterElements, {in.x[1], in.dy},
            {{"axis", in.call.axis()}, {"reduction", "add"}});
}

Wire scattering(const Back& in) {
  const std::string& reduction = in.op().choice("reduction");
  if (reduction != "add" && reduction != "none")
    unsupported("the gradient of a scatter by {} can't be estimated", reduction);
  const Attrs axis{{"axis", in.call.axis()}};
  if (in.i == 2) return in.dy.then(Op::GatherElements, {in.x[1]}, axis);
  if (reduction == "add") return in.dy;
  return in.dy.then(Op::ScatterElements, {in.x[1], in.zeros(in.call.shape(2))}, axis);
}

Wire summed_backwards(const Back& in, const Wire& terms) {
  Attrs attrs = in.op().attrs();
  attrs["reverse"] = in.op().flag("reverse") ? 0 : 1;
  return terms.then(Op::CumSum, {}, attrs);
}

Wire matrix_product(const Back& in) {
  const MatMulDims dims = matmul_dims(in.call.shape(0), in.call.shape(1));
  const auto matrices = [](Shape batch, int64_t rows, int64_t columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
  };
  const auto turned = [](const Wire& x) {
    Ints perm = count_up(0, x.rank());
    std::swap(perm.end()[-2], perm.back());
    return x.transpose(perm);
  };
  const std::array shapes = {matrices(dims.left_batch, dims.rows, dims.depth),
                             matrices(dims.right_batch, dims.depth, dims.columns)};
  const Wire dy = in.dy.reshape(matrices(dims.batch, dims.rows, dims.columns));
  const Wire other = turned(in.x[1 - in.i].reshape(shapes[1 - in.i]));
  const Wire each = in.i == 0 ? dy.then(Op::MatMul, {other}) : other.then(Op::MatMul, {dy});
  return summed_to(each, shapes[in.i]).reshape(in.x[in.i].shape());
}

const OpTable<Rule>& rules() {
  using In = const Back&;
  static const OpTable<Rule> table{
      {"reference/estimate/backward.cpp",
       {{{Op::Add, Op::Expand}, [](In in) { return in.dy; }},
        {{Op::Softmax},
         [](In in) {
           return in.y * (in.dy - (in.dy * in.y).reduce(Op::ReduceSum, {in.call.axis()}));
         }},
        {{Op::LogSoftmax},
         [](In in) {
           return in.dy - (in.y.then(Op::Exp) * in.dy.reduce(Op::ReduceSum, {in.call.axis()}));
         }},
        {{Op::Detach}, [](In in) { return in.dy * in.x[2]; }},
        {{Op::Sub}, [](In in) { return in.i == 0 ? in.dy : -in.dy; }},
        {{Op::Neg}, [](In in) { return -in.dy; }},
        {{Op::Mul}, [](In in) { return in.dy * in.x[1 - in.i]; }},
        {{Op::Div}, [](In in) { return (in.i == 0 ? in.dy : -in.dy * in.y) / in.x[1]; }},
        {{Op::Mod}, [](In in) { return in.i == 0 ? in.dy : in.dy * ((in.y - in.x[0]) / in.x[1]); }},
        {{Op::Pow}, raised},
        {{Op::Min, Op::Max}, extreme},
        {{Op::Abs}, magnitude},
        {{Op::Floor, Op::Round}, [](In in) { return in.dy * 0; }},
        {{Op::Sqrt}, [](In in) { return in.dy / (in.y * 2); }},
        {{Op::Exp}, [](In in) { return in.dy * in.y; }},
        {{Op::Log}, [](In in) { return in.dy / in.x[0]; }},
        {{Op::Sin}, [](In in) { return in.dy * in.x[0].then(Op::Cos); }},
        {{Op::Cos}, [](In in) { return -in.dy * in.x[0].then(Op::Sin); }},
        {{Op::Atan}, [](In in) { return in.dy / ((in.x[0] * in.x[0]) + 1); }},
        {{Op::Asin}, arcsine},
        {{Op::Acos}, [](In in) { return -arcsine(in); }},
        {{Op::Tanh}, [](In in) { return in.dy * one_less(in.y * in.y); }},
        {{Op::Sigmoid}, sigmoid},
        {{Op::Erf},
         [](In in) {
           return in.dy * (-(in.x[0] * in.x[0])).then(Op::Exp) * (2 * std::numbers::inv_sqrtpi);
         }},
        {{Op::Where},
         [](In in) {
           const Wire zero = in.dy.scalar(0);
           return in.i == 1 ? where(in.x[0], in.dy, zero) : where(in.x[0], zero, in.dy);
         }},
        {{Op::Cast}, [](In in) { return in.dy.cast(in.call.dtype()); }},
        {{Op::Reshape}, [](In in) { return in.dy.reshape(in.call.shape()); }},
        {{Op::Transpose}, transposition},
        {{Op::Concat}, concatenation},
        {{Op::GatherElements}, gathering},
        {{Op::ScatterElements}, scattering},
        {{Op::ReduceSum}, [](In in) { return in.unreduced(in.dy); }},
        {{Op::ReduceProd}, [](In in) { return in.unreduced(in.dy * in.y) / in.x[0]; }},
        {{Op::ReduceMax, Op::ReduceMin}, reduced_extreme},
        {{Op::CumSum}, [](In in) { return summed_backwards(in, in.dy); }},
        {{Op::CumProd}, [](In in) { return summed_backwards(in, in.dy * in.y) / in.x[0]; }},
        {{Op::MatMul}, matrix_product}}}};
  return table;
}

/// From each row of `rows`, the elements at `positions`. One past a row's end gives `fill`.
Wire picked(const Wire& rows, const Wire& fill, const Ints& positions) {
  const int64_t count = rows.shape()[0];
  const Wire indices = rows.constant(Tensor::from_ints(positions));
  return rows.then(Op::Concat, {fill.reshape({}).expand({count, 1})}, {{"axis", 1}})
      .then(Op::GatherElements, {indices.expand({count, std::ssize(positions)})}, {{"axis", 1}});
}

/// For each plane of `image`, the element that each tap meets at each place.
Wire unfolded(const Wire& image, const Window& window, bool is_transposed, double outside) {
  const int64_t plane = element_count(window.each(&WindowAxis::input));
  Ints offsets = tap_offsets(window, is_transposed);
  for (int64_t& offset : offsets) offset = offset < 0 ? plane : offset;
  return picked(image.reshape({window.batch * window.in_channels, plane}), image.scalar(outside),
                offsets);
}

Wire convolution(const Call& call, const Wires& x) {
  const bool is_transposed = call.op.is(Op::ConvTranspose);
  const Window window =
      (is_transposed ? conv_transpose_window : conv_window)(call.op, call.shape(0), call.shape(1));
  const int64_t groups = window.groups;
  const int64_t taps = element_count(window.each(&WindowAxis::kernel));
  const int64_t inputs = window.in_channels / groups;
  const int64_t outputs = window.out_channels / groups;
  const Wire filters =
      is_transposed ? x[1].reshape({groups, inputs, outputs, taps}).transpose({0, 2, 1, 3}) : x[1];
  const Wire columns = unfolded(x[0], window, is_transposed, 0)
                           .reshape({window.batch, groups, inputs * taps,
                                     element_count(window.each(&WindowAxis::output))});
  const Wire sums = filters.reshape({groups, outputs, inputs * taps})
                        .then(Op::MatMul, {columns})
                        .reshape(window.result());
  return call.has(2) ? sums + x[2].along(1, sums.rank()) : sums;
}

/// A node of windows or of strides, as gathers and ops that have rules. False for any other node.
Wire respelled(const Call& call, const Wires& x, const Shape& result) {
  const auto flat = [&] { return x[0].reshape({1, call.type().size()}); };
  if (call.op.is_any({Op::Conv, Op::ConvTranspose})) return convolution(call, x);
  if (call.op.is(Op::Slice))
    return picked(flat(), x[0].scalar(0), slice_positions(call)).reshape(result);
  if (call.op.is(Op::Pad))
    return picked(flat(), call.has(1) ? x[1] : x[0].scalar(0), pad_positions(call)).reshape(result);
  if (!call.op.is(Op::MaxPool)) return {};
  const Window window = pool_window(call.op, call.shape());
  return unfolded(x[0], window, false, -INFINITY)
      .reshape({window.batch * window.in_channels, element_count(window.each(&WindowAxis::kernel)),
                element_count(window.each(&WindowAxis::output))})
      .reduce(Op::ReduceMax, {1})
      .reshape(result);
}

Wires wires_of(Builder& builder, const ValueIds& ids) {
  Wires wires;
  for (const ValueId id : ids) wires.emplace_back(builder, id);
  return wires;
}

using Respelling = std::function<void(Rewriter&, const Node&)>;

/// The graph, whose last node is a `Gradient`, with `change` applied to each node on the way.
Graph with_varying_nodes(const Graph& graph, const Respelling& change) {
  const std::vector<bool> varies = varying_values(graph, GradientOperands(graph.nodes().back()));
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes()) {
    if (std::ranges::any_of(node.results,
                            [&](ValueId id) -> bool { return varies[index_of(id)]; })) {
      change(rewriter, node);
    } else {
      rewriter.copy(node);
    }
  }
  return std::move(rewriter).finish();
}

Graph in_ops_with_rules(const Graph& graph) {
  const auto lacks_rule = [](const OpDef& op) { return op.is_composite() && !rules().has_row(op); };
  const Graph expanded = with_varying_nodes(graph, [&](Rewriter& rewriter, const Node& node) {
    lacks_rule(node.op.def()) ? rewriter.expand(node, lacks_rule) : rewriter.copy(node);
  });
  return with_varying_nodes(expanded, [&](Rewriter& rewriter, const Node& node) {
    const Wire result =
        respelled(expanded.call(node), wires_of(rewriter.builder(), rewriter[node.operands]),
                  expanded.type(node.results.front()).shape);
    result ? rewriter.replace(node.results.front(), result.id()) : rewriter.copy(node);
  });
}

}  // namespace

Graph backward_graph(const Graph& graph, const Node& gradient) {
  const Graph forward = in_ops_with_rules(cone_of(graph, gradient.results, UnusedInputs::Drop));
  const GradientOperands ends(forward.nodes().back());
  const std::vector<bool> varies = varying_values(forward, ends);
  const std::span nodes = std::span(forward.nodes()).first(forward.nodes().size() - 1);
  Rewriter rewriter(forward);
  Builder& builder = rewriter.builder();
  for (const Node& node : nodes) rewriter.copy(node);

  Wires sums(forward.values().size());
  const auto add = [&](ValueId id, const Wire& term) {
    Wire& sum = sums[index_of(id)];
    sum = sum ? sum + term : term;
  };
  for (size_t i = 0; i < ends.values.size(); ++i)
    add(ends.values[i], {builder, rewriter[ends.seeds[i]]});
  for (size_t position = nodes.size(); position-- > 0;) {
    const Node* node = &nodes[position];
    const ValueId result = node->results.front();
    if (std::ranges::none_of(
            node->results, [&](ValueId id) { return varies[index_of(id)] && sums[index_of(id)]; }))
      continue;
    const Rule* rule = rules().find(node->op.def());
    if (rule == nullptr) unsupported("the gradient of {} can't be estimated", node->op.name());
    const Call call = forward.call(*node);
    Back back{call,
              wires_of(builder, rewriter[node->operands]),
              {builder, rewriter[result]},
              sums[index_of(result)],
              0};
    for (const ValueId id : node->operands) {
      if (id != kOmitted && varies[index_of(id)])
        add(id, summed_to((*rule)(back), forward.type(id).shape));
      ++back.i;
    }
  }

  ValueIds outputs;
  for (const ValueId id : ends.inputs) {
    const Wire& sum = sums[index_of(id)];
    outputs.push_back(sum ? sum.id() : builder.constant(Tensor::filled(forward.type(id), 0)));
  }
  return pruned(std::move(builder).finish(outputs), UnusedInputs::Drop);
}

}  // namespace tgauge::reference
