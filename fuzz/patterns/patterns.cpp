#include "fuzz/patterns/patterns.h"

#include "fuzz/rules/rules.h"
#include "ir/base/error.h"

namespace tgauge::patterns {

const std::vector<Patterns>& all() {
  static const std::vector<Patterns> families = {algebra(), layers(), products(), quantised(),
                                                 views()};
  return families;
}

Wire then_one_of(Draft& draft, const Wire& x, const OpList& ops) {
  return rules::apply(draft, def_of(draft.choose.one_of(ops)), x);
}

Wire then_anything(Draft& draft, const Wire& x) {
  std::vector<double> weights;
  for (const OpDef* op : all_ops()) weights.push_back(draft.policy().weight_of(op->id));
  const OpDef* op = all_ops()[draft.choose.weighted(weights)];
  for (int tries = 0; tries < 8 && !draft.dtypes_of(*op).contains(x.dtype()); ++tries)
    op = all_ops()[draft.choose.weighted(weights)];
  return rules::apply(draft, *op, x);
}

Wire then_same_shape(Draft& draft, const Wire& x) {
  constexpr int kTries = 24;
  const Op op = draft.choose.one_of({Op::Transpose, Op::Transpose, Op::Slice, Op::Slice, Op::Gather,
                                     Op::Gather, Op::Pad, Op::Resize, Op::MaxPool, Op::AveragePool,
                                     Op::ReduceSum, Op::Identity, Op::Neg});
  const size_t first_value = draft.graph().values().size();
  for (int tries = 0; tries < kTries; ++tries) {
    if (const Wire y = rules::apply(draft, def_of(op), x); y.type() == x.type()) return y;
    draft.take_back(first_value);
  }
  reject("the op changes the shape");
}

Wire then_activation(Draft& draft, const Wire& x) {
  return then_one_of(
      draft, x,
      {Op::Relu, Op::Relu, Op::Relu, Op::Relu, Op::Clip, Op::Clip, Op::LeakyRelu, Op::Sigmoid,
       Op::Tanh, Op::HardSigmoid, Op::Elu, Op::Selu, Op::Softplus, Op::HardSwish});
}

Wire number(const Wire& x, double value) { return x.constant(Tensor::scalar(x.dtype(), value)); }

Wire weights(Draft& draft, const Wire& x, Shape shape, Domain domain) {
  return draft.constant(draft.data({x.dtype(), std::move(shape)}, domain));
}

Wire row(Draft& draft, const Wire& x, Domain domain) {
  return weights(draft, x, x.rank() == 0 ? Shape() : Shape{x.shape().back()}, domain);
}

bool includes(Draft& draft, double chance, int64_t rest) {
  return draft.nodes_left() > rest && draft.choose.chance(chance);
}

}  // namespace tgauge::patterns
