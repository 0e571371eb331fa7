#include "fuzz/mutation/site.h"
#include "fuzz/patterns/patterns.h"
#include "fuzz/rules/rules.h"

namespace tgauge::patterns {
namespace {

DType byte_dtype(Draft& draft) { return draft.choose.one_of({DType::U8, DType::I8}); }

/// A scale and a zero point.
Wires grid(Draft& draft, DType dtype, const Shape& shape = {}) {
  return {rules::draw_scale(draft, DType::F32, dtype, shape),
          rules::draw_zero_point(draft, dtype, shape)};
}

/// Constant bytes behind a DequantizeLinear, now and then with a scale for each place on an axis.
Wire stored_weights(Draft& draft, DType dtype, const Shape& shape) {
  const Wire bytes = draft.constant(draft.data({dtype, shape}));
  if (shape.empty() || !draft.choose.chance(0.4))
    return bytes.then(Op::DequantizeLinear, grid(draft, dtype));
  // A filter's channels are on its first two axes, and a matrix is on the last two.
  const int64_t rank = std::ssize(shape);
  const auto axis = draft.choose.one_of<int64_t>({0, rank - 1, 1 % rank});
  return bytes.then(Op::DequantizeLinear, grid(draft, dtype, {shape[axis]}),
                    {{"axis", draft.written(axis, rank)}});
}

/// `x`, as bytes on `own` and back.
Wire dequantised(const Wire& x, const Wires& own) {
  return (is_float(x.dtype()) ? x.then(Op::QuantizeLinear, own) : x)
      .then(Op::DequantizeLinear, own);
}

DType dtype_for(Draft& draft, const Wire& x) {
  return is_float(x.dtype()) ? byte_dtype(draft) : x.dtype();
}

/// Ends a group, perhaps after an activation that the saturation could stand in for.
void requantise(Draft& draft, Wire y, DType dtype) {
  if (includes(draft, 0.25, 1)) y = then_one_of(draft, y, {Op::Relu, Op::Clip});
  y.then(Op::QuantizeLinear, grid(draft, dtype));
}

/// A bias as quantisers store it: i32, on the product of the two factors' scales.
Wire stored_bias(Draft& draft, const Wire& x, const Wire& factor, const Shape& shape) {
  const auto scale_of = [&](const Wire& y) {
    return draft.graph().data(draft.graph().producer(y.id())->operands[1]);
  };
  Reals scales = scale_of(factor).reals();
  for (double& scale : scales) scale *= scale_of(x).real(0);
  const TensorType type = scale_of(factor).type();
  return draft.constant(draw_integers(draft.choose, {DType::I32, shape}, -2000, 2000))
      .then(Op::DequantizeLinear,
            {draft.constant(Tensor::from_reals(type, scales)),
             draft.constant(Tensor::filled({DType::I32, type.shape}, 0))},
            type.shape.empty() ? Attrs() : Attrs{{"axis", std::ssize(shape) - 1}});
}

/// The op's own rule draws its attributes and operands, and those are then stored as integers.
template <Op... kOps>
void product(Draft& draft, Wire x) {
  const DType dtype = dtype_for(draft, x);
  x = dequantised(x, grid(draft, dtype));
  mutation::Site site = mutation::drawn_site(draft, def_of(draft.choose.one_of({kOps...})), x);
  Wire& factor = site.operands[site.operands[0].id() == x.id() ? 1 : 0];
  factor = stored_weights(draft, draft.choose.chance(0.4) ? DType::I8 : dtype, factor.shape());
  if (site.operands.size() > 2 && includes(draft, 0.75, 2))
    site.operands[2] = stored_bias(draft, x, factor, site.operands[2].shape());
  x = mutation::add(draft, site).front();
  if (includes(draft, 0.8)) requantise(draft, x, dtype);
}

void two_operands(Draft& draft, Wire x) {
  const DType dtype = dtype_for(draft, x);
  x = dequantised(x, grid(draft, dtype));
  const Wire bytes =
      draft.exactly({dtype, draft.choose.chance(0.3) ? draft.part_of(x.shape()) : x.shape()});
  const Wire y = bytes.then(Op::DequantizeLinear, grid(draft, dtype));
  switch (draft.choose.below(4)) {
    case 0: x = x + y; break;
    case 1: x = x.then(draft.choose.one_of({Op::Mul, Op::Mul, Op::Sub, Op::Max}), {y}); break;
    case 2: x = x.then(Op::Concat, {y}, {{"axis", draft.any_axis(x)}}); break;
    default: x = where(draft.parameter({DType::Bool, x.shape()}), x, y);
  }
  requantise(draft, x, dtype);
}

/// An op of a kind that integer runtimes have kernels for, or else any op.
Wire then_layer(Draft& draft, const Wire& x) {
  const auto of_family = [&](Family family) {
    OpList ops;
    for (const OpDef* op : all_ops()) {
      if (op->family == family) ops.push_back(op->id);
    }
    return then_one_of(draft, x, ops);
  };
  switch (draft.choose.below(7)) {
    case 0: return of_family(Family::Movement);
    case 1: return of_family(Family::Activation);
    case 2: return of_family(Family::Normalising);
    case 3: return with_notable(draft, x);
    case 4: return then_anything(draft, x);
    default:
      return then_one_of(
          draft, x,
          {Op::Transpose, Op::Reshape, Op::Gather, Op::MaxPool, Op::ReduceMax, Op::ArgMax, Op::Abs,
           Op::Sigmoid, Op::Softmax, Op::AveragePool, Op::GlobalAveragePool});
  }
}

/// With the same grid on both sides, a compiler runs movement on the bytes.
void one_operand(Draft& draft, Wire x) {
  const DType dtype = dtype_for(draft, x);
  const Wires own = grid(draft, dtype);
  x = then_layer(draft, dequantised(x, own));
  if (is_float(x.dtype()))
    x.then(Op::QuantizeLinear, draft.choose.chance(0.5) ? own : grid(draft, dtype));
}

/// A view could move ahead of the dequantisation, and must take the axis of the scales with it.
void viewed_weights(Draft& draft, Wire x) {
  then_one_of(draft, stored_weights(draft, byte_dtype(draft), x.shape()),
              {Op::Transpose, Op::Transpose, Op::Reshape, Op::Unsqueeze, Op::Squeeze, Op::Flatten,
               Op::Slice, Op::Gather, Op::Split});
}

void clamped(Draft& draft, Wire x) {
  then_one_of(draft, x, {Op::Relu, Op::Clip})
      .then(Op::QuantizeLinear, grid(draft, byte_dtype(draft)));
}

void pair_of_pairs(Draft& draft, Wire x) {
  const DType dtype = byte_dtype(draft);
  x = dequantised(x, grid(draft, dtype));
  dequantised(x, grid(draft, dtype));
}

void integer_product(Draft& draft, Wire x) {
  const Wire sums = then_one_of(draft, x, {Op::MatMulInteger, Op::MatMulInteger, Op::ConvInteger})
                        .cast(DType::F32);
  const Wire own = draft.parameter(Tensor::scalar(DType::F32, 0.03));
  const Wire other =
      draft.choose.chance(0.5) ? row(draft, sums, Domain::Positive) : number(sums, 0.0625);
  const Wire scaled = sums * (own * other);
  if (includes(draft, 0.4)) scaled + row(draft, scaled);
}

}  // namespace

Patterns quantised() {
  constexpr DTypeSet kBytes{DType::I8, DType::U8};
  const Need real{.dtypes = {DType::F32}};
  const Need either{.dtypes = kBytes | real.dtypes, .min_rank = 1, .max_rank = 4};
  return {
      {"quantised product", 2, 4, Op::Identity, either, product<Op::MatMul>},
      {"quantised dense layer",
       2,
       5,
       Op::Identity,
       {.dtypes = either.dtypes, .min_rank = 2, .max_rank = 2},
       product<Op::Gemm>},
      {"quantised convolution",
       2,
       4,
       Op::Identity,
       {.dtypes = either.dtypes, .min_rank = 3, .max_rank = 5},
       product<Op::Conv, Op::Conv, Op::ConvTranspose>},
      {"quantised pair", 1, 4, Op::Identity, either, two_operands},
      {"quantised op", 2, 3, Op::Identity, either, one_operand},
      {"viewed weights", 1.5, 2, Op::Identity, either, viewed_weights},
      {"clamped quantisation", 0.7, 2, Op::QuantizeLinear, real, clamped},
      {"pair of pairs", 0.5, 4, Op::QuantizeLinear, real, pair_of_pairs},
      {"integer product", 2, 4, Op::MatMulInteger, {.min_rank = 2, .max_rank = 4}, integer_product},
  };
}

}  // namespace tgauge::patterns
