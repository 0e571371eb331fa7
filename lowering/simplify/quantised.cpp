#include <cmath>

#include "ir/case/forms.h"
#include "ir/ops/geometry.h"
#include "lowering/simplify/rules.h"

/// Each rule here starts from the QuantizeLinear that ends a group.
namespace tgauge {
namespace {

constexpr DTypeSet kBytes{DType::I8, DType::U8};
/// An i32 holds a sum of this many products of centred bytes.
constexpr int64_t kMostTerms = 32'768;
constexpr int64_t kMostGroups = 8;

/// Bytes, and the constants that say which numbers they stand for.
struct Grid {
  DType dtype;
  Wire scale;
  /// A false wire for zero.
  Wire zero;
  /// Along which the scale varies, if it does.
  std::optional<int64_t> axis;

  double step() const { return constant_of(scale)->real(0); }
  double origin() const { return zero ? constant_of(zero)->real(0) : 0; }
  Wires scalars() const { return {scale.reshape({}), zero ? zero.reshape({}) : zero}; }
};

/// Of a QuantizeLinear or a DequantizeLinear in f32. Scales of everyday size keep all products and
/// quotients of a few of them normal.
std::optional<Grid> grid_of(const Producer& node, DType bytes, DType real) {
  const Tensor* scale = constant_of(node[1]);
  const auto is_everyday = [](double step) { return step >= 0x1p-30 && step <= 0x1p30; };
  if (!kBytes.contains(bytes) || real != DType::F32 || scale == nullptr ||
      scale->dtype() != DType::F32 || scale->size() == 0 || node.op.integer("block_size") != 0 ||
      node.op.has("precision") || !std::ranges::all_of(scale->reals(), is_everyday) ||
      (node[2] && constant_of(node[2]) == nullptr)) {
    return std::nullopt;
  }
  Grid grid{bytes, node[1], node[2]};
  if (scale->size() > 1) grid.axis = resolve_axis(node.op.integer("axis"), node[0].rank());
  return grid;
}

struct Quantised {
  Wire bytes;
  Grid grid;

  /// The distances from the zero point, in i32.
  Wire steps() const {
    const Wire wide = bytes.cast(DType::I32);
    if (!grid.zero) return wide;
    return wide - (grid.axis ? grid.zero.along(*grid.axis, bytes.rank()) : grid.zero.reshape({}))
                      .cast(DType::I32);
  }
};

std::optional<Quantised> behind(const Wire& x) {
  const std::optional<Producer> node = producer_of(x, {Op::DequantizeLinear});
  const std::optional<Grid> grid =
      node ? grid_of(*node, (*node)[0].dtype(), x.dtype()) : std::nullopt;
  return grid ? std::optional(Quantised{(*node)[0], *grid}) : std::nullopt;
}

/// One op on a dequantised value, and the grid of its result. Both have one scale.
struct Group {
  Producer node;
  Quantised input;
  Grid output;

  Wire quantised(const Wire& real) const { return quantised(real, output.scalars()[0]); }
  Wire quantised(const Wire& real, const Wire& scale) const {
    return real.then(Op::QuantizeLinear, {scale, output.scalars()[1]},
                     {{"output_dtype", std::string(to_string(output.dtype))}});
  }
  /// The op again, on other operands.
  Wire apply(const Wires& operands) const {
    return operands[0].then(node.op.id(), {operands.begin() + 1, operands.end()}, node.op.attrs());
  }
};

std::optional<Group> group_of(const Match& match, const OpList& ops, size_t operand = 0) {
  const std::optional<Grid> output =
      grid_of({match.op, match.operands}, match.result.dtype, match[0].dtype());
  const std::optional<Producer> node = producer_of(match[0], ops);
  const std::optional<Quantised> input = node ? behind((*node)[operand]) : std::nullopt;
  if (!output || output->axis || !input || input->grid.axis) return std::nullopt;
  return Group{*node, *input, *output};
}

/// Integers give the unrounded result, which may fall on the other side of a near tie.
bool may_requantise(const Match& match) {
  return match.options.contract.allows(Form::RequantisedTies) &&
         match.allows(Term::ExcessPrecision);
}

// Products

/// One convolution in i32 for each group, each with its own part of the scales.
Wire convolved(const Group& group, const Quantised& weights, const Wire& factors, Fault fault) {
  const bool transposed = group.node.op.is(Op::ConvTranspose);
  const int64_t count = group.node.op.integer("group");
  const auto part = [count](const Wire& whole, int64_t axis, int64_t number) {
    const int64_t length = whole.shape()[axis] / count;
    return whole.slice(axis, number * length, (number + 1) * length);
  };
  Attrs attrs = group.node.op.attrs();
  attrs.erase("group");
  const Wire x = group.input.steps();
  const Wire filters = weights.steps();

  Wires results;
  for (int64_t number = 0; number < count; ++number) {
    // Either way the groups lie along axis 0, where a transposed one has its input channels.
    Wire own = part(filters, 0, number);
    if (transposed && fault == Fault::TransposedWeightsOrder) {
      const Shape shape = own.shape();
      own = part(filters.reshape({shape[0], count * shape[1], -1}), 1, number).reshape(shape);
    }
    const Wire sums =
        part(x, 1, number)
            .then(transposed ? Op::WrappingConvTranspose : Op::WrappingConv, {own}, attrs);
    // A transposed one's scales run over the output channels of one group, so all groups share
    // them.
    const bool is_shared = transposed || !weights.grid.axis;
    const Wire scales =
        is_shared ? factors : part(factors, 0, fault == Fault::UnsplitScales ? 0 : number);
    results.push_back(sums.cast(DType::F32) * scales.along(1, sums.rank()));
  }
  return results[0].then(Op::Concat, {results.begin() + 1, results.end()}, {{"axis", 1}});
}

Wire integer_product(const Match& match) {
  const std::optional<Group> group = group_of(match, {Op::MatMul, Op::Conv, Op::ConvTranspose});
  const std::optional<Quantised> weights = group ? behind(group->node[1]) : std::nullopt;
  if (!weights || !may_requantise(match)) return {};
  const Operation& op = group->node.op;
  const bool is_matmul = op.is(Op::MatMul);
  const int64_t rank = weights->bytes.rank();
  int64_t channel_axis = op.is(Op::Conv) ? 0 : 1;
  if (is_matmul) channel_axis = rank > 1 ? rank - 1 : -1;
  const int64_t terms =
      is_matmul ? group->input.bytes.shape().back()
                : weights->bytes.type().size() / std::max<int64_t>(match.result.shape[1], 1);
  if (weights->grid.axis.value_or(channel_axis) != channel_axis || terms == 0 ||
      terms > kMostTerms || match.result.size() == 0 ||
      (!is_matmul && op.integer("group") > kMostGroups)) {
    return {};
  }

  const Wire step = group->output.scalars()[0];
  const Wire scales = weights->grid.axis ? weights->grid.scale : weights->grid.scalars()[0];
  const Wire factors = group->input.grid.scalars()[0] * scales / step;
  Wire steps =
      is_matmul
          ? group->input.steps().then(Op::MatMul, {weights->steps()}).cast(DType::F32) * factors
          : convolved(*group, *weights, factors, match.options.fault);
  if (const Wire bias = group->node[2]) steps = steps + (bias / step).along(1, steps.rank());
  return group->quantised(steps, steps.scalar(1));
}

// Ops on one tensor

/// Values are only picked, so on one grid nothing needs to be a float.
Wire view_of_bytes(const Match& match) {
  const std::optional<Group> group =
      group_of(match, {Op::Identity, Op::Reshape, Op::Flatten, Op::Squeeze, Op::Unsqueeze,
                       Op::Transpose, Op::Expand, Op::Tile, Op::Slice, Op::Gather, Op::MaxPool,
                       Op::ReduceMax, Op::ReduceMin});
  if (!group) return {};
  const Grid& from = group->input.grid;
  const Grid& to = group->output;
  const bool has_same_steps = from.step() == to.step() && from.origin() == to.origin();
  if (from.dtype != to.dtype ||
      (!has_same_steps && match.options.fault != Fault::OutputTakesInputScale))
    return {};
  Wires operands = group->node.operands;
  operands[0] = group->input.bytes;
  return group->apply(operands);
}

/// An elementwise function of one byte has 256 results, which constant folding then computes.
template <size_t Operand>
Wire table_lookup(const Match& match) {
  const std::optional<Group> group = group_of(match, {}, Operand);
  if (!group) return {};
  const Family family = group->node.op.def().family;
  Wires operands = group->node.operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i == Operand || !operands[i]) continue;
    if (constant_of(operands[i]) == nullptr || operands[i].type().size() != 1) return {};
  }
  if ((family != Family::Elementwise && family != Family::Activation) ||
      (Operand > 0 && !group->node.op.is_any({Op::Div, Op::Sub}))) {
    return {};
  }

  const Quantised& input = group->input;
  const auto least = static_cast<int64_t>(lowest(input.grid.dtype));
  const Wire all =
      input.bytes.constant(Tensor::from_ints(count_up(least, least + 256), input.grid.dtype));
  for (Wire& operand : operands)
    operand = operand && operand.id() != group->node[Operand].id() ? operand.reshape({}) : operand;
  operands[Operand] = all.then(Op::DequantizeLinear, input.grid.scalars());
  const bool divides = group->node.op.is(Operand > 0 ? Op::Div : Op::Reciprocal);
  if (divides && match.options.fault == Fault::DivideBeforeDequantise)
    operands[Operand] = all.cast(DType::F32);
  const Wire place = input.bytes.cast(DType::I32) - static_cast<double>(least);
  return group->quantised(group->apply(operands))
      .then(Op::Gather, {place})
      .reshape(match.result.shape);
}

/// A normalisation doesn't see the scale of its input, except through epsilon.
Wire normalise_steps(const Match& match) {
  std::optional<Group> group = group_of(match, {Op::LayerNormalization, Op::RMSNormalization,
                                                Op::InstanceNormalization, Op::GroupNormalization});
  if (!group || !may_requantise(match)) return {};
  // The squares of whole steps are too large for a half.
  if (group->node.op.has("stash_type") && kHalves.contains(group->node.op.dtype("stash_type")))
    return {};
  const double step = group->input.grid.step();
  double epsilon = group->node.op.real("epsilon") / (step * step);
  if (std::isnan(epsilon) || epsilon < 0x1p-60 || epsilon > 0x1p60) return {};
  if (match.options.fault == Fault::IntegerEpsilon) epsilon = std::round(epsilon);
  Attrs attrs = group->node.op.attrs();
  attrs["epsilon"] = epsilon;
  group->node.op = Operation(group->node.op.def(), std::move(attrs));
  Wires operands = group->node.operands;
  operands[0] = group->input.steps().cast(DType::F32);
  return group->quantised(group->apply(operands));
}

}  // namespace

Rules quantised_rules() {
  const OpList ends = {Op::QuantizeLinear};
  return {
      {"integer product", ends, integer_product},
      {"view of bytes", ends, view_of_bytes},
      {"table of f(x)", ends, table_lookup<0>},
      {"table of c / x, c - x", ends, table_lookup<1>},
      {"normalisation in steps", ends, normalise_steps},
  };
}

}  // namespace tgauge
