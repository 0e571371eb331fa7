#include <algorithm>

#include "ir/ops/families/rows.h"
#include "ir/ops/geometry.h"

namespace tgauge::ops {
namespace {

Types reduced_type(const Call& call) {
  const Ints axes = reduced_axes(call);
  Shape shape;
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    const bool reduced = std::ranges::binary_search(axes, axis);
    if (!reduced || call.op.flag("keepdims")) shape.push_back(reduced ? 1 : call.shape()[axis]);
  }
  return {{call.dtype(), std::move(shape)}};
}

bool reduces_nothing(const Call& call) {
  return std::ranges::any_of(reduced_axes(call),
                             [&](int64_t axis) { return call.shape()[axis] == 0; });
}

Types mean_type(const Call& call) {
  if (reduces_nothing(call))
    unsupported("a mean over an empty axis is not supported, since ONNX gives it no value");
  return reduced_type(call);
}

Types position_type(const Call& call) {
  require(!reduces_nothing(call), "it is undefined over axis {}, which is empty", call.axis());
  return {{DType::I64, reduced_type(call)[0].shape}};
}

/// `x` reduced by `op` over the axes of the composite `in`.
Wire reduced(const Expansion& in, Op op, const Wire& x) {
  return x.reduce(op, reduced_axes(in), in.op.flag("keepdims"));
}

Wires expand_mean(const Expansion& in) {
  return {mean_over(in[0], reduced_axes(in)).reshape(in.result().shape)};
}

Wires expand_l2(const Expansion& in) {
  const Wire squares = reduced(in, Op::ReduceSum, in[0] * in[0]);
  return {
      squares.cast(is_float(in.dtype()) ? in.dtype() : DType::F64).then(Op::Sqrt).cast(in.dtype())};
}

Wires expand_log_sum_exp(const Expansion& in) {
  const Wire largest = in[0].reduce(Op::ReduceMax, reduced_axes(in));
  const Wire shift = where(largest.then(Op::IsInf), largest.scalar(0), largest);
  const Wire sum = (in[0] - shift).then(Op::Exp).reduce(Op::ReduceSum, reduced_axes(in));
  return {(sum.then(Op::Log) + shift).reshape(in.result().shape)};
}

Types matmul_type(const Call& call) {
  require_same_dtype(call);
  return {{call.dtype(), matmul_dims(call.shape(0), call.shape(1)).result}};
}

Types gemm_type(const Call& call) {
  require_same_dtype(call);
  require_rank(call, 1);
  require(call.rank(1) == 2, "operand 1 must have rank 2");
  if (!is_float(call.dtype()) && (call.op.real("alpha") != 1 || call.op.real("beta") != 1)) {
    unsupported(R"("alpha" and "beta" other than 1 are not supported on integers)");
  }
  const auto oriented = [&](int64_t operand, std::string_view flag) {
    Shape shape = call.shape(operand);
    if (call.op.flag(flag) && shape.size() > 1) std::swap(shape.end()[-2], shape.back());
    return shape;
  };
  Shape shape = matmul_dims(oriented(0, "transA"), oriented(1, "transB")).result;
  if (call.has(2) && !broadcasts_to(call.shape(2), shape)) {
    reject("the bias {} doesn't broadcast to {}", list_text(call.shape(2)), list_text(shape));
  }
  return {{call.dtype(), std::move(shape)}};
}

int gemm_opset(const Call& call) {
  if (call.rank() != 2) return 29;
  return call.has(2) ? 1 : 11;
}

Wires expand_gemm(const Expansion& in) {
  const auto oriented = [&](const Wire& x, std::string_view flag) {
    if (!in.op.flag(flag) || x.rank() == 1) return x;
    Ints perm = count_up(0, x.rank());
    std::swap(perm.end()[-2], perm.back());
    return x.transpose(std::move(perm));
  };
  const auto scaled = [&](const Wire& x, std::string_view factor) {
    return in.op.real(factor) == 1 ? x : x * in.op.real(factor);
  };
  const Wire left = oriented(in[0], "transA");
  const Wire product = scaled(left.then(Op::MatMul, {oriented(in[1], "transB")}), "alpha");
  // As in BLAS, a beta of 0 ignores the bias, even one that is not finite.
  return {in[2] && in.op.real("beta") != 0 ? product + scaled(in[2], "beta") : product};
}

OpDef reduction(Op id, int axes_operand_since = 18) {
  return {
      .id = id,
      .dtypes = since(1, kIeeeFloats | kLongIntegers),
      .attrs = {ints_attr("axes").as_operand(1, axes_operand_since), flag_attr("keepdims", true),
                flag_attr("noop_with_empty_axes").from_opset(axes_operand_since)},
      .infer = reduced_type};
}

OpDef extreme(Op id) {
  OpDef def = reduction(id);
  def.dtypes = {{1, kIeeeFloats | kLongIntegers}, {12, kBytes}, {13, kBf16}, {20, kBool}};
  return def;
}

OpDef norm(Op id, Wires (*expand)(const Expansion&), Types (*infer)(const Call&) = reduced_type) {
  OpDef def = reduction(id);
  def.infer = infer;
  def.expand = expand;
  def.overflow = Overflow::Undefined;
  return def;
}

OpDef logarithmic(Op id, Wires (*expand)(const Expansion&)) {
  OpDef def = reduction(id);
  def.dtypes = floats();
  def.lacked_dtypes = kLongIntegers;
  def.expand = expand;
  return def;
}

OpDef position_of(Op id) {
  return {.id = id,
          .dtypes = since(1, kNumbers),
          .attrs = {int_attr("axis", 0), flag_attr("keepdims", true),
                    flag_attr("select_last_index").from_opset(12)},
          .infer = position_type};
}

OpDef scan(Op id, DTypeHistory dtypes) {
  return {.id = id,
          .dtypes = std::move(dtypes),
          .attrs = {int_attr("axis").needed().as_operand(1), flag_attr("exclusive"),
                    flag_attr("reverse")},
          .infer =
              [](const Call& call) {
                resolve_axis(call.op.integer("axis"), call.rank());
                return same_type(call);
              },
          .overflow = Overflow::Wraps};
}

}  // namespace

Rows reducing() {
  using In = const Expansion&;
  const DTypeHistory products = {{1, kIeeeFloats}, {9, kLongIntegers}, {13, kBf16}};
  return {
      wrapping(reduction(Op::ReduceSum, 13)),
      wrapping(reduction(Op::ReduceProd)),
      extreme(Op::ReduceMax),
      extreme(Op::ReduceMin),
      norm(Op::ReduceMean, expand_mean, mean_type),
      norm(Op::ReduceL1,
           [](In in) -> Wires { return {reduced(in, Op::ReduceSum, in[0].then(Op::Abs))}; }),
      norm(Op::ReduceL2, expand_l2),
      norm(Op::ReduceSumSquare,
           [](In in) -> Wires { return {reduced(in, Op::ReduceSum, in[0] * in[0])}; }),
      logarithmic(Op::ReduceLogSum,
                  [](In in) -> Wires { return {reduced(in, Op::ReduceSum, in[0]).then(Op::Log)}; }),
      logarithmic(Op::ReduceLogSumExp, expand_log_sum_exp),
      position_of(Op::ArgMax),
      position_of(Op::ArgMin),
      scan(Op::CumSum, {{11, kLongIntegers | (kFloats - kHalves)}, {14, kHalves}}),
      scan(Op::CumProd, {{26, kLongIntegers | kFloats}}),
      {.id = Op::MatMul,
       .operands = {2, 2},
       .dtypes = products,
       .infer = matmul_type,
       .work = matmul_work,
       .overflow = Overflow::Wraps},
      {.id = Op::Gemm,
       .operands = {2, 3},
       .dtypes = products,
       .attrs = {real_attr("alpha", 1), real_attr("beta", 1), flag_attr("transA"),
                 flag_attr("transB")},
       .infer = gemm_type,
       .expand = expand_gemm,
       .first_opset = gemm_opset,
       .work =
           [](const Call& call, const Types& results) {
             return static_cast<double>(call.type().size() * results[0].shape.back());
           },
       .auxiliary_operands = {2},
       .overflow = Overflow::Wraps},
  };
}

}  // namespace tgauge::ops
