#include "reports/spec_rules.h"

#include <algorithm>

namespace tgauge {
namespace {

struct Rule {
  OpList ops;
  /// The rule only matters to a node that has this attribute. Empty for all nodes.
  std::string_view attr;
  std::string_view sentence;
};

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = {
      {{Op::Div},
       "",
       "`Div` divides element by element. A quotient of integers is truncated towards zero."},
      {{Op::Mod},
       "",
       "The result of `Mod` has the divisor's sign, or with `fmod=1` the dividend's, as C's `fmod` "
       "does."},
      {{Op::Pow},
       "",
       "`Pow` raises its first operand to its second, and gives the first one's dtype."},
      {{Op::Less, Op::LessOrEqual, Op::Greater, Op::GreaterOrEqual, Op::Equal},
       "",
       "A comparison is of the values that its operands have in their own dtype."},
      {{Op::Cast},
       "",
       "`Cast` drops the high bits of an integer that is too wide, rounds a float to the nearest "
       "float, and makes any value but zero true."},
      {{Op::Round}, "", "`Round` takes a half to the nearest even number."},
      {{Op::Relu}, "", "`Relu` is max(0, x)."},
      {{Op::Clip},
       "",
       "`Clip` is min(max, max(x, min)). A bound that is left out is the end of the dtype."},
      {{Op::Elu, Op::Selu, Op::Celu},
       "",
       "For x < 0, `Elu` is alpha·(exp(x) − 1) and `Celu` is alpha·(exp(x / alpha) − 1). `Selu` is "
       "gamma times `Elu`."},
      {{Op::HardSigmoid}, "", "`HardSigmoid` is max(0, min(1, alpha·x + beta))."},
      {{Op::Shrink},
       "",
       "`Shrink` is x + bias below −lambd, x − bias above lambd, and 0 between them."},
      {{Op::Transpose},
       "",
       "Axis i of `Transpose`'s result is axis perm[i] of its operand. Without `perm`, the axes "
       "are reversed."},
      {{Op::Reshape, Op::Flatten, Op::Squeeze, Op::Unsqueeze, Op::Identity},
       "",
       "An op that only changes the shape keeps every element, in row-major order."},
      {{Op::Expand},
       "",
       "`Expand` broadcasts its operand against the given shape, in both directions."},
      {{Op::Slice},
       "",
       "`Slice` counts a negative start or end from the back, clamps both to the axis, and leaves "
       "the end out."},
      {{Op::Pad},
       "",
       "`Pad` adds pads[i] elements before the i-th of its axes and pads[i + n] after it, or "
       "removes them if that is negative. By default they are zeros."},
      {{Op::Gather, Op::GatherElements, Op::GatherND, Op::ScatterElements, Op::ScatterND},
       "",
       "A negative index counts from the end of its axis."},
      {{Op::ScatterElements, Op::ScatterND},
       "",
       "A scatter gives a copy of its data, with each update written or reduced into the place "
       "that its index names."},
      {{Op::SpaceToDepth, Op::DepthToSpace},
       "mode",
       "In the mode DCR a block's offsets are the slow part of the channel index, and in CRD the "
       "fast part."},
      {{Op::Resize},
       "",
       "`Resize` maps each output coordinate to the input by `coordinate_transformation_mode`, and "
       "then samples there by `mode`."},
      {{Op::ReduceSum, Op::ReduceMean, Op::ReduceProd, Op::ReduceMax, Op::ReduceMin, Op::ReduceL1,
        Op::ReduceL2, Op::ReduceSumSquare, Op::ReduceLogSum, Op::ReduceLogSumExp},
       "",
       "A reduction runs over `axes`, or else over all axes, and gives its operand's dtype. "
       "`keepdims` leaves those axes with length 1."},
      {{Op::ReduceL1, Op::ReduceL2, Op::ReduceSumSquare, Op::ReduceLogSum, Op::ReduceLogSumExp},
       "noop_with_empty_axes",
       "`noop_with_empty_axes` only skips the sum. The op's other steps still apply."},
      {{Op::ArgMax, Op::ArgMin},
       "",
       "`ArgMax` and `ArgMin` give the position of the first extreme element, or of the last with "
       "`select_last_index`."},
      {{Op::CumSum},
       "",
       "`CumSum` sums the elements up to each one. With `exclusive`, it leaves that one out."},
      {{Op::Softmax, Op::LogSoftmax},
       "",
       "`Softmax` is exp(x) over the sum of exp(x) along `axis`, and `LogSoftmax` is its "
       "logarithm."},
      {{Op::MatMul},
       "",
       "`MatMul` is numpy's `matmul`: a vector is a row on the left and a column on the right, and "
       "leading axes broadcast."},
      {{Op::Gemm},
       "",
       "`Gemm` is alpha·A′·B′ + beta·C, where `transA` and `transB` say whether A′ and B′ are "
       "transposed."},
      {{Op::Conv, Op::ConvInteger, Op::QLinearConv},
       "",
       "A convolution pads with zeros, and each of its `group` parts sees only its own channels."},
      {{Op::MaxPool},
       "",
       "`MaxPool` takes the largest element in each window. Its own padding holds no elements."},
      {{Op::AveragePool},
       "",
       "`AveragePool` divides each window's sum by its number of elements. Its own padding only "
       "counts with `count_include_pad`."},
      {{Op::Conv, Op::MaxPool, Op::AveragePool, Op::LpPool},
       "auto_pad",
       "With `SAME_UPPER` or `SAME_LOWER`, an axis gets ceil(length / stride) results, and the "
       "pads allow for the dilated kernel."},
      {{Op::MaxPool, Op::AveragePool, Op::LpPool},
       "ceil_mode",
       "`ceil_mode` rounds the number of windows up, but a window that would start past the input "
       "is dropped."},
      {{Op::LayerNormalization},
       "",
       "`LayerNormalization` is (x − mean) / sqrt(variance + epsilon) · scale + bias, over all "
       "axes from `axis` on."},
      {{Op::InstanceNormalization, Op::BatchNormalization, Op::GroupNormalization},
       "",
       "The norm is (x − mean) / sqrt(variance + epsilon), scaled and shifted for each channel."},
      {{Op::MeanVarianceNormalization},
       "",
       "`MeanVarianceNormalization` is (x − mean) / (sqrt(variance) + 1e-9)."},
      {{Op::LRN},
       "",
       "`LRN` divides by (bias + alpha / size · s)^beta, where s sums the squares from floor((size "
       "− 1) / 2) channels before to ceil((size − 1) / 2) after."},
      {{Op::QuantizeLinear},
       "",
       "`QuantizeLinear` is x / scale, rounded to even, plus the zero point, and saturated."},
      {{Op::DequantizeLinear},
       "",
       "`DequantizeLinear` is (x − zero point) · scale. A vector of scales runs along `axis`."},
      {{Op::MatMulInteger, Op::ConvInteger},
       "",
       "The products of the operands, less their zero points, are summed in 32 bits."},
  };
  return all;
}

}  // namespace

std::vector<std::string_view> spec_rules(const Graph& graph) {
  std::vector<std::string_view> sentences;
  for (const Rule& rule : rules()) {
    const auto applies = [&](const Node& node) {
      return is_among(node.op.id(), rule.ops) && (rule.attr.empty() || node.op.has(rule.attr));
    };
    if (std::ranges::any_of(graph.nodes(), applies)) sentences.push_back(rule.sentence);
  }
  return sentences;
}

}  // namespace tgauge
