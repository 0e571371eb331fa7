#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

namespace tgauge {

// Every op, family by family. Each has a row in ir/ops/families/. Files spell an op as it is here,
// unless its row gives another name.
// clang-format off
#define TGAUGE_EACH_OP(X) \
  X(Add) X(Sub) X(Mul) X(Div) X(Mod) X(Pow) X(Min) X(Max) X(Sum) X(Mean) X(Abs) X(Neg) X(Sign) \
  X(Floor) X(Ceil) X(Round) X(Sqrt) X(Reciprocal) X(Exp) X(Log) X(Sin) X(Cos) X(Tan) X(Atan) \
  X(Asin) X(Acos) X(Tanh) X(Sigmoid) X(Erf) X(Equal) X(Less) X(LessOrEqual) X(Greater) \
  X(GreaterOrEqual) X(IsNaN) X(IsInf) X(And) X(Or) X(Xor) X(Not) X(BitwiseAnd) X(BitwiseOr) \
  X(BitwiseXor) X(BitwiseNot) X(BitShift) X(Where) X(Cast) \
  \
  X(Identity) X(Reshape) X(Squeeze) X(Unsqueeze) X(Flatten) X(Transpose) X(Expand) X(Slice) \
  X(Split) X(Concat) X(Pad) X(Tile) X(Trilu) X(DepthToSpace) X(SpaceToDepth) X(Resize) \
  X(RoundedResize) \
  \
  X(Gather) X(GatherElements) X(GatherND) X(ScatterElements) X(ScatterND) \
  \
  X(ReduceSum) X(ReduceProd) X(ReduceMax) X(ReduceMin) X(ReduceMean) X(ReduceL1) X(ReduceL2) \
  X(ReduceSumSquare) X(ReduceLogSum) X(ReduceLogSumExp) X(ArgMax) X(ArgMin) X(CumSum) \
  X(CumProd) X(MatMul) X(Gemm) \
  \
  X(Conv) X(WrappingConv) X(ConvTranspose) X(WrappingConvTranspose) X(MaxPool) X(AveragePool) \
  X(GlobalMaxPool) X(GlobalAveragePool) \
  \
  X(Relu) X(LeakyRelu) X(PRelu) X(Clip) X(Elu) X(Selu) X(Gelu) X(Softplus) X(HardSigmoid) \
  X(HardSwish) \
  \
  X(Softmax) X(LogSoftmax) X(Hardmax) X(LayerNormalization) X(RMSNormalization) \
  X(BatchNormalization) X(InstanceNormalization) X(GroupNormalization) X(LRN) X(BelowMax) \
  X(Centre) X(Variance) X(LocalEnergy) \
  \
  X(QuantizeLinear) X(DequantizeLinear) X(MatMulInteger) X(ConvInteger) X(QLinearMatMul) \
  X(QLinearConv) X(DynamicQuantizeLinear) \
  \
  X(Sinh) X(Cosh) X(Asinh) X(Acosh) X(Atanh) X(Log1p) X(Expm1) \
  X(Celu) X(Mish) X(Shrink) X(Softsign) X(Swish) X(ThresholdedRelu) X(SwiGLU) X(GeGLU) \
  X(LpNormalization) X(MeanVarianceNormalization) X(LogCumSumExp) X(LpPool) X(GlobalLpPool) \
  \
  X(Attention) X(RotaryEmbedding) X(RNN) X(GRU) X(LSTM) X(LinearAttention) \
  X(CausalConvWithState) X(Einsum) X(GroupedMatMul) X(Det) X(NegativeLogLikelihoodLoss) \
  X(SoftmaxCrossEntropyLoss) X(GridSample) X(AffineGrid) X(RoiAlign) X(DeformConv) X(DFT) X(STFT) \
  X(OneHot) X(EyeLike) X(ReverseSequence) X(CenterCropPad) X(TensorScatter) X(Col2Im) \
  X(MaxUnpool) X(Pack) X(Unpack) \
  \
  X(TopK) X(NonZero) X(Compress) X(Unique) X(NonMaxSuppression) \
  \
  X(FusedAttention) X(MultiHeadAttention) X(GroupQueryAttention) X(SkipLayerNormalization) \
  X(SkipSimplifiedLayerNormalization) X(EmbedLayerNormalization) X(FusedGelu) X(FastGelu) \
  X(BiasGelu) X(QuickGelu) X(FusedMatMul) X(MatMulNBits) \
  \
  X(Opaque) X(Loops) X(Gradient) X(Detach) X(Unspecified) X(TotalShift) X(FirstConvTranspose) \
  X(TrainingBatchNormalization) X(IndexedMaxPool) X(MeanScatterElements) X(MeanScatterND) X(BitCast)
// clang-format on

/// Names an op in code. The numbers change as ops are added, so nothing stores them.
enum class Op : uint8_t {
#define TGAUGE_ENUMERATOR(id) id,
  TGAUGE_EACH_OP(TGAUGE_ENUMERATOR)
#undef TGAUGE_ENUMERATOR
};

#define TGAUGE_QUALIFIED(id) Op::id,
inline constexpr size_t kOpCount =
    std::initializer_list<Op>{TGAUGE_EACH_OP(TGAUGE_QUALIFIED)}.size();
#undef TGAUGE_QUALIFIED

constexpr size_t index_of(Op op) { return static_cast<size_t>(op); }

using OpList = std::vector<Op>;

inline bool is_among(Op op, std::span<const Op> ops) {
  return std::ranges::find(ops, op) != ops.end();
}
inline bool is_among(Op op, std::initializer_list<Op> ops) {
  return is_among(op, std::span(ops.begin(), ops.size()));
}

}  // namespace tgauge
