#include "fuzz/patterns/patterns.h"

namespace tgauge::patterns {
namespace {

Op arithmetic_op(Draft& draft) { return draft.choose.one_of({Op::Add, Op::Sub, Op::Mul, Op::Div}); }

Op comparison(Draft& draft) {
  return draft.choose.one_of(
      {Op::Less, Op::Greater, Op::LessOrEqual, Op::GreaterOrEqual, Op::Equal});
}

void notable_constant(Draft& draft, Wire x) { with_notable(draft, x); }

/// Constants that a compiler can fold together, of very different sizes if they are floats.
void constant_chain(Draft& draft, Wire x) {
  for (int64_t links = draft.choose.between(2, 3); links > 0; --links) {
    const double size = is_float(x.dtype()) ? draft.choose.one_of({0.3, 1.7, 100.0, 1e-3}) : 3;
    const bool is_negative = !kUnsigned.contains(x.dtype()) && draft.choose.chance(0.25);
    const double value = size * static_cast<double>(draft.choose.between(1, 9));
    const Op op =
        draft.choose.chance(0.2) ? draft.choose.one_of({Op::Max, Op::Min}) : arithmetic_op(draft);
    x = x.then(op, {number(x, is_negative ? -value : value)});
  }
}

void common_factor(Draft& draft, Wire x) {
  const Wire first = x * draft.partner(x);
  const Wire second = x * draft.partner(x);
  first.then(draft.choose.chance(0.5) ? Op::Sub : Op::Add, {second});
}

void undone(Draft& draft, Wire x) {
  const Wire y = draft.partner(x, Domain::NonZero);
  switch (draft.choose.below(4)) {
    case 0: (x + y) - y; break;
    case 1: (x * y) / y; break;
    case 2: (x / y) * y; break;
    default: (number(x, 1) / y) * x;
  }
}

void exponentials(Draft& draft, Wire x) {
  const Wire power = x.then(Op::Exp);
  if (draft.choose.chance(0.35)) {
    then_one_of(draft, power, {Op::Log, Op::Log, Op::Pow, Op::Sqrt, Op::Reciprocal});
  } else {
    const Wire other = draft.partner(x).then(Op::Exp);
    power.then(draft.choose.chance(0.5) ? Op::Div : Op::Mul, {other});
  }
}

/// A value whose sign or range seems known, then an op that this would settle.
void known_range(Draft& draft, Wire x) {
  const Wire bounded =
      draft.choose.chance(0.4)
          ? x * x
          : then_one_of(draft, x,
                        {Op::Abs, Op::Relu, Op::Clip, Op::Neg, Op::Max, Op::Min, Op::Mod});
  if (draft.choose.chance(0.35)) {
    bounded.then(comparison(draft), {draft.notable(x)});
  } else {
    then_one_of(
        draft, bounded,
        {Op::Abs, Op::Relu, Op::Clip, Op::Clip, Op::Neg, Op::Max, Op::Min, Op::Sign, Op::Cast});
  }
}

/// Arithmetic that could move to the other side of a comparison, if it neither wrapped nor rounded.
void shifted_comparison(Draft& draft, Wire x) {
  const Wire shifted = with_notable(draft, x);
  const Wire other = draft.choose.chance(0.4) ? x : draft.notable(x);
  shifted.then(comparison(draft), {other});
}

/// A selection that is nearly a maximum, an absolute value or a leaky ReLU.
void selection(Draft& draft, Wire x) {
  if (draft.choose.chance(0.35)) {
    const Wire other = draft.choose.chance(0.2) ? -x : with_notable(draft, x);
    x.then(draft.choose.one_of({Op::Max, Op::Max, Op::Min}), {other});
    return;
  }
  const Wire y = draft.choose.chance(0.5) ? draft.partner(x) : number(x, 0);
  Wire condition = x.then(comparison(draft), {y});
  if (includes(draft, 0.4, 1)) condition = condition.then(Op::Not);
  where(condition, x, includes(draft, 0.4, 1) ? with_notable(draft, x) : y);
}

void cast_chain(Draft& draft, Wire x) {
  const Wire start = x;
  for (int64_t links = draft.choose.between(1, 2); links > 0; --links)
    x = then_one_of(draft, x, {Op::Cast});
  if (includes(draft, 0.25, 1)) x = then_anything(draft, x);
  if (draft.choose.chance(0.3)) {
    x.cast(start.dtype());
  } else {
    then_one_of(draft, x, {Op::Cast});
  }
}

void repeated_reduction(Draft& draft, Wire x) {
  const OpList reductions = {Op::ReduceSum, Op::ReduceMax, Op::ReduceMin, Op::ReduceMean,
                             Op::ReduceProd};
  const Op first = draft.choose.one_of(reductions);
  x = then_one_of(draft, x, {first});
  if (includes(draft, 0.25, 1)) x = with_notable(draft, x);
  then_one_of(draft, x, draft.choose.chance(0.6) ? OpList{first} : reductions);
}

/// A factor or an addend that could move to the other side of an op, if it had the right sign.
void moved_constant(Draft& draft, Wire x) {
  const OpList linear_or_monotone = {
      Op::ReduceSum, Op::ReduceMax, Op::ReduceMin, Op::MaxPool, Op::AveragePool, Op::Relu, Op::Clip,
      Op::Abs,       Op::Max,       Op::Pad,       Op::Softmax, Op::ArgMax,      Op::Cast};
  const auto scaled = [&](const Wire& y) {
    return (draft.choose.chance(0.5) ? with_notable : with_weights)(draft, y);
  };
  const bool comes_first = draft.choose.chance(0.6);
  if (comes_first) x = scaled(x);
  x = draft.choose.chance(0.7) ? then_one_of(draft, x, linear_or_monotone)
                               : then_anything(draft, x);
  if (!comes_first || includes(draft, 0.3)) scaled(x);
}

/// Two functions that undo each other on a part of their domain.
void inverse_pair(Draft& draft, Wire x) {
  switch (draft.choose.below(4)) {
    case 0: then_one_of(draft, x.then(Op::Pow, {number(x, 2)}), {Op::Sqrt, Op::Pow}); break;
    case 1: then_one_of(draft, x * x, {Op::Sqrt, Op::Log, Op::Div}); break;
    case 2: then_one_of(draft, -x, {Op::Neg, Op::Abs, Op::Relu, Op::Max, Op::Div, Op::Mod}); break;
    default: then_one_of(draft, then_one_of(draft, x, {Op::Pow}), {Op::Pow, Op::Mul});
  }
}

/// A function that keeps or reverses the order, before an op that only looks at the order.
void ordered(Draft& draft, Wire x) {
  x = then_one_of(draft, x,
                  {Op::Neg, Op::Relu, Op::Abs, Op::Sigmoid, Op::Softmax, Op::LogSoftmax, Op::Floor,
                   Op::Clip, Op::Cast, Op::LeakyRelu, Op::Reciprocal});
  then_one_of(draft, x,
              {Op::ArgMax, Op::ArgMin, Op::ReduceMax, Op::ReduceMin, Op::MaxPool, Op::TopK,
               Op::Less, Op::Greater});
}

/// A dot product, a norm or a mean, as a reduction between elementwise ops.
void spelled_reduction(Draft& draft, Wire x) {
  Wire y =
      draft.choose.chance(0.3) ? x : then_one_of(draft, x, {Op::Mul, Op::Abs, Op::Pow, Op::Exp});
  y = then_one_of(draft, y, {Op::ReduceSum, Op::ReduceSum, Op::ReduceMean, Op::ReduceL2});
  if (includes(draft, 0.4)) y = then_one_of(draft, y, {Op::Sqrt, Op::Log, Op::Div, Op::Max});
  if (includes(draft, 0.5)) x.then(arithmetic_op(draft), {y});
}

}  // namespace

Wire with_notable(Draft& draft, const Wire& x) {
  const Op op = arithmetic_op(draft);
  const Wire c = draft.notable(x, op == Op::Div ? Domain::NonZero : Domain::Any);
  const bool constant_first = draft.choose.chance(op == Op::Div ? 0.2 : 0.5);
  return constant_first ? c.then(op, {x}) : x.then(op, {c});
}

Wire with_operand(Draft& draft, const Wire& x, const Wire& c) {
  const Op op = arithmetic_op(draft);
  return draft.choose.chance(0.4) ? c.then(op, {x}) : x.then(op, {c});
}

Wire with_weights(Draft& draft, const Wire& x) {
  Shape shape = x.shape();
  const int64_t only_axis =
      x.rank() > 0 && draft.choose.chance(0.6) ? draft.choose.below(x.rank()) : -1;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (only_axis < 0 ? draft.choose.chance(0.5) : axis != only_axis) shape[axis] = 1;
  }
  while (!shape.empty() && shape.front() == 1 && draft.choose.chance(0.6))
    shape.erase(shape.begin());
  return with_operand(draft, x, weights(draft, x, shape, Domain::NonZero));
}

Patterns algebra() {
  return {
      {"notable constant", 10, 1, Op::Add, {}, notable_constant},
      {"constant chain", 2, 2, Op::Add, {}, constant_chain},
      {"common factor", 1, 3, Op::Mul, {}, common_factor},
      {"undone", 2, 2, Op::Div, {}, undone},
      {"exponentials", 1, 3, Op::Exp, {}, exponentials},
      {"known range", 3, 2, Op::Abs, {}, known_range},
      {"shifted comparison", 1, 2, Op::Less, {}, shifted_comparison},
      {"selection", 3, 2, Op::Less, {}, selection},
      {"cast chain", 3, 2, Op::Cast, {}, cast_chain},
      {"repeated reduction", 2, 2, Op::ReduceSum, {.min_rank = 2}, repeated_reduction},
      {"moved constant", 4, 2, Op::Mul, {.min_rank = 1}, moved_constant},
      {"inverse pair", 1.5, 2, Op::Mul, {}, inverse_pair},
      {"ordered", 1.5, 2, Op::ArgMax, {.min_rank = 1}, ordered},
      {"spelled reduction", 2, 2, Op::ReduceSum, {.min_rank = 1}, spelled_reduction},
  };
}

}  // namespace tgauge::patterns
