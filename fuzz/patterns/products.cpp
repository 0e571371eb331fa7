#include <cmath>

#include "fuzz/mutation/site.h"
#include "fuzz/patterns/patterns.h"
#include "fuzz/rules/rules.h"

namespace tgauge::patterns {
namespace {

Wire scaled(Draft& draft, const Wire& x) {
  const Op op = draft.choose.chance(0.5) ? Op::Div : Op::Mul;
  const Shape ones(draft.choose.chance(0.25) ? draft.choose.between(1, x.rank() + 1) : 0, 1);
  const double factor = draft.choose.one_of({2.0, 3.0, 0.5, 8.0});
  return x.then(op, {x.constant(Tensor::filled({x.dtype(), ones}, factor))});
}

Wire last_axes_swapped(const Wire& x) {
  Ints perm = count_up(0, x.rank());
  std::swap(perm[x.rank() - 1], perm[x.rank() - 2]);
  return x.transpose(perm);
}

Wire transposed(Draft& draft, const Wire& x) {
  return draft.choose.chance(0.6) ? last_axes_swapped(x) : then_one_of(draft, x, {Op::Transpose});
}

/// Weights that broadcast along the channels of `x`.
Wire per_channel(Draft& draft, const Wire& x) {
  Shape shape(x.rank(), 1);
  shape[1] = x.shape()[1];
  if (draft.choose.chance(0.6)) shape.erase(shape.begin());
  return weights(draft, x, shape, Domain::NonZero);
}

/// What a compiler folds into the product or the convolution before it.
Wire with_epilogue(Draft& draft, Wire y, Wire (*bias)(Draft&, const Wire&)) {
  for (int step = 0; y.rank() >= 2 && includes(draft, step == 0 ? 0.7 : 0.25); ++step) {
    switch (draft.choose.weighted({2, 4, 2.5, 1.5, 1, 1, 3, 0.7})) {
      case 0: y = y + bias(draft, y); break;
      case 1: y = with_operand(draft, y, bias(draft, y)); break;
      case 2: y = then_one_of(draft, y, {Op::BatchNormalization}); break;
      case 3: y = scaled(draft, y); break;
      case 4:
        y = y.then(draft.choose.chance(0.5) ? Op::Sum : Op::Add, {draft.exactly(y.type())});
        break;
      case 5: y = transposed(draft, y); break;
      case 6: y = with_weights(draft, y); break;
      default: y = then_one_of(draft, y, {Op::Reshape, Op::Flatten, Op::Slice, Op::Split});
    }
  }
  return includes(draft, 0.4) ? then_activation(draft, y) : y;
}

Wire with_row_epilogue(Draft& draft, const Wire& y) {
  return with_epilogue(draft, y,
                       [](Draft& d, const Wire& x) { return row(d, x, Domain::NonZero); });
}

void matmul(Draft& draft, Wire x) {
  if (includes(draft, 0.5, 1)) x = transposed(draft, x);
  if (includes(draft, 0.35, 1)) x = (draft.choose.chance(0.6) ? scaled : with_weights)(draft, x);
  Shape shape = rules::right_factor_shape(draft, x.shape());
  const bool arrives_transposed = shape.size() >= 2 && includes(draft, 0.35, 1);
  if (arrives_transposed) std::swap(shape[shape.size() - 1], shape[shape.size() - 2]);
  Wire right = draft.exactly({x.dtype(), shape});
  if (arrives_transposed) right = last_axes_swapped(right);
  if (includes(draft, 0.15, 1)) right = scaled(draft, right);
  const Wire y = with_row_epilogue(draft, x.then(Op::MatMul, {right}));
  if (includes(draft, 0.15)) then_one_of(draft, y, {Op::MatMul, Op::ReduceSum, Op::Softmax});
}

void gemm(Draft& draft, Wire x) {
  if (includes(draft, 0.6, 1)) x = transposed(draft, x);
  with_row_epilogue(draft, then_one_of(draft, x, {Op::Gemm}));
}

/// Two products that could be regrouped, if what is between them allowed it.
void product_chain(Draft& draft, Wire x) {
  x = then_one_of(draft, x, {Op::MatMul});
  if (includes(draft, 0.85, 1)) {
    x = draft.choose.chance(0.7)
            ? then_one_of(draft, x, {Op::Transpose, Op::Transpose, Op::Reshape, Op::Slice})
            : with_weights(draft, x);
  }
  then_one_of(draft, x, {Op::MatMul});
}

/// One layer several times on the same data, which could become one wider layer.
template <Op... kOps>
void parallel_layers(Draft& draft, Wire x) {
  mutation::Site site = mutation::drawn_site(draft, def_of(draft.choose.one_of({kOps...})), x);
  Wires branches;
  for (int64_t left = draft.choose.between(2, 3); left > 0; --left) {
    for (Wire& operand : site.operands) {
      if (operand && operand.id() != x.id() && draft.choose.chance(0.85))
        operand = weights(draft, operand, operand.shape());
    }
    const Wire y = mutation::add(draft, site).front();
    branches.push_back(includes(draft, 0.2, left) ? with_weights(draft, y) : y);
  }
  draft.choose.shuffle(branches);
  const Wires others(branches.begin() + 1, branches.end());
  if (includes(draft, 0.5)) {
    const int64_t axis = draft.choose.chance(0.5) ? 1 : draft.any_axis(branches[0]);
    branches[0].then(Op::Concat, others, {{"axis", axis}});
  } else if (includes(draft, 0.5)) {
    with_operand(draft, branches[0], others[0]);
  }
}

void attention(Draft& draft, Wire query) {
  const Wire key = draft.exactly(query.type());
  const Wire value = draft.exactly(query.type());
  Wire scores = query.then(Op::MatMul, {last_axes_swapped(key)});
  scores = scores / number(query, std::sqrt(static_cast<double>(query.shape().back())));
  if (includes(draft, 0.3, 2)) {
    scores = scores + draft.parameter({query.dtype(), draft.part_of(scores.shape())});
  } else if (includes(draft, 0.3, 2)) {
    const Wire mask = draft.parameter({DType::Bool, draft.part_of(scores.shape())});
    scores = where(mask, scores, number(query, -1e4));
  }
  const Wire mixed = scores.then(Op::Softmax, {}, {{"axis", -1}}).then(Op::MatMul, {value});
  if (includes(draft, 0.3)) transposed(draft, mixed);
}

/// What could be folded into the weights next to it, were it not for the padding.
Wire with_channel_step(Draft& draft, const Wire& x) {
  if (draft.choose.chance(0.3)) return then_one_of(draft, x, {Op::BatchNormalization});
  return x.then(draft.choose.one_of({Op::Add, Op::Mul, Op::Sub, Op::Div}), {per_channel(draft, x)});
}

void channel_steps(Draft& draft, Wire x) {
  with_epilogue(draft, with_channel_step(draft, x), per_channel);
}

Wire padded_image(Draft& draft, const Wire& x) {
  if (draft.choose.chance(0.25)) return then_one_of(draft, x, {Op::Pad});
  Ints pads(2 * x.rank());
  for (int64_t side = 0; side < 2 * x.rank(); ++side)
    pads[side] = side % x.rank() < 2 ? 0 : draft.choose.below(3);
  return x.then(Op::Pad, {draft.choose.chance(0.3) ? number(x, 0) : Wire()}, {{"pads", pads}});
}

void convolution(Draft& draft, Wire x) {
  if (includes(draft, 0.15, 1)) x = with_channel_step(draft, x);
  if (includes(draft, 0.25, 1)) x = padded_image(draft, x);
  do {
    x = then_one_of(draft, x, {Op::Conv, Op::Conv, Op::Conv, Op::Conv, Op::ConvTranspose});
    x = with_epilogue(draft, x, per_channel);
  } while (includes(draft, 0.2));
  if (includes(draft, 0.3)) {
    then_one_of(draft, x,
                {Op::MaxPool, Op::AveragePool, Op::GlobalAveragePool, Op::GlobalMaxPool, Op::Resize,
                 Op::Concat, Op::Transpose});
  }
}

void padded_pool(Draft& draft, Wire x) {
  then_one_of(draft, padded_image(draft, x), {Op::MaxPool, Op::AveragePool});
}

}  // namespace

Patterns products() {
  const Need image{.min_rank = 3, .max_rank = 5};
  const Need sequence{.min_rank = 2, .max_rank = 4, .fits = [](const Shape& shape) {
                        return shape[shape.size() - 2] <= 2 * shape.back() + 2;
                      }};
  return {
      {"matmul", 6, 2, Op::MatMul, {.min_rank = 2, .max_rank = 4}, matmul},
      {"gemm", 3, 2, Op::Gemm, {.min_rank = 2, .max_rank = 2}, gemm},
      {"product chain", 1.5, 2, Op::MatMul, {.min_rank = 2, .max_rank = 4}, product_chain},
      {"parallel products",
       0.7,
       3,
       Op::MatMul,
       {.min_rank = 2, .max_rank = 3},
       parallel_layers<Op::MatMul, Op::MatMul, Op::Gemm>},
      {"parallel convolutions", 0.8, 3, Op::Conv, image, parallel_layers<Op::Conv>},
      {"attention", 2.5, 5, Op::Softmax, sequence, attention},
      {"convolution", 5, 2, Op::Conv, image, convolution},
      {"padded pool", 2, 2, Op::MaxPool, image, padded_pool},
      {"channel steps", 1, 2, Op::BatchNormalization, image, channel_steps},
  };
}

}  // namespace tgauge::patterns
