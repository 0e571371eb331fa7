#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Wire power_of(const Wire& x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  return exponent == 0.5 ? x.then(Op::Sqrt) : x.then(Op::Pow, {x.scalar(exponent)});
}

Wire powers(const Expansion& in) {
  return power_of(in[0].then(Op::Abs), static_cast<double>(in.op.integer("p")));
}

Wire root(const Expansion& in, const Wire& sums) {
  return power_of(sums, 1 / static_cast<double>(in.op.integer("p")));
}

Types lp_norm_type(const Call& call) {
  call.axis();
  require(positive(call, "p") <= 2, "\"p\" must be 1 or 2");
  return same_type(call);
}

Wires expand_lp_norm(const Expansion& in) {
  const Wire norm = root(in, powers(in).reduce(Op::ReduceSum, {in.axis()}));
  const Wire quotient = in[0] / norm;
  return {where(equal(norm, 0), norm.scalar(0), quotient)};
}

Types lp_pool_type(const Call& call) {
  positive(call, "p");
  return {{call.dtype(), pool_window(call.op, call.shape()).result()}};
}

Types global_lp_pool_type(const Call& call) {
  positive(call, "p");
  require_rank(call, 3);
  Shape shape = call.shape();
  std::fill(shape.begin() + 2, shape.end(), 1);
  return {{call.dtype(), std::move(shape)}};
}

Ints standardised_axes(const Call& call) {
  if (!call.op.has("axes")) return resolve_axes({0, 2, 3}, call.rank());
  const Ints& axes = call.op.ints("axes");
  return axes.empty() ? count_up(0, call.rank()) : resolve_axes(axes, call.rank());
}

/// The axes go last, where Centre and Variance have their rules for one-pass algorithms.
Wires expand_mean_variance(const Expansion& in) {
  const Ints axes = standardised_axes(in);
  Ints perm = count_up(0, in.rank());
  std::erase_if(perm, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  const Attrs from{{"axis", std::ssize(perm)}};
  perm.insert(perm.end(), axes.begin(), axes.end());
  Ints back(perm.size());
  for (int64_t axis = 0; axis < in.rank(); ++axis) back[perm[axis]] = axis;

  const Wire x = at_least_f32(in[0]).transpose(perm);
  const Wire mean = x.then(Op::Centre, {}, from);
  const Wire deviation = x.then(Op::Variance, {mean}, from).then(Op::Sqrt) + in.op.real("epsilon");
  return {((x - mean) / deviation).transpose(back).cast(in.dtype())};
}

/// Each prefix is shifted by its own largest term, so this is quadratic in the length.
Wires expand_log_cum_sum_exp(const Expansion& in) {
  if (in.type().size() == 0) return {in[0]};
  const int64_t length = in.shape()[in.axis()];
  const int64_t last = in.rank();
  const Wire x = at_least_f32(in[0]).move_axis(in.axis(), last - 1);
  const Wire terms = x.then(Op::Unsqueeze, {}, {{"axes", Ints{last - 1}}});
  const Wire places = x.positions(length);
  const Wire is_in_prefix = places <= x.positions(length, 0, 2);
  const Wire prefixes = where(is_in_prefix, terms, x.scalar(-INFINITY));
  const Wire largest = prefixes.reduce(Op::ReduceMax, {last});
  const Wire shift = where(largest.then(Op::IsInf), x.scalar(0), largest);
  const Wire sums = (prefixes - shift).then(Op::Exp).reduce(Op::ReduceSum, {last});
  const Wire y = (sums.then(Op::Log) + shift).reshape(x.shape());
  // A running log-sum-exp rounds at the size of each earlier result.
  const Wire sizes = where(y.then(Op::IsInf), x.scalar(0), y.then(Op::Abs) + 4);
  const Wire slack = sizes.then(Op::CumSum, {}, {{"axis", last - 1}}) *
                     (2 * float_format(x.dtype()).unit_roundoff);
  return {give_or_take(y, slack).move_axis(last - 1, in.axis()).cast(in.dtype())};
}

}  // namespace

Rows norms() {
  using In = const Expansion&;
  const AttrSpec p = int_attr("p", 2);
  return {
      {.id = Op::LpNormalization,
       .dtypes = floats(1, 22),
       .attrs = {int_attr("axis", -1), p},
       .infer = lp_norm_type,
       .expand = expand_lp_norm},
      {.id = Op::LpPool,
       .dtypes = floats(2, 22),
       .attrs = pool_attrs(18, 18, p),
       .infer = lp_pool_type,
       .expand = [](In in) -> Wires {
         const Window window = pool_window(in.op, in.shape());
         return {root(in, window_sums(powers(in), window).reshape(window.result()))};
       },
       .first_opset = pool_opset,
       .work = pool_work},
      {.id = Op::GlobalLpPool,
       .dtypes = floats(2, 22),
       .attrs = {p},
       .infer = global_lp_pool_type,
       .expand = [](In in) -> Wires {
         return {root(in, powers(in).reduce(Op::ReduceSum, count_up(2, in.rank())))};
       }},
      {.id = Op::MeanVarianceNormalization,
       .dtypes = floats(9),
       .attrs = {ints_attr("axes"), real_attr("epsilon", 1e-9F).from_opset(29)},
       .infer =
           [](const Call& call) {
             standardised_axes(call);
             return same_type(call);
           },
       .expand = expand_mean_variance},
      {.id = Op::LogCumSumExp,
       .dtypes = floats(29),
       .attrs = {int_attr("axis", 0)},
       .infer =
           [](const Call& call) {
             limit_expansion({call.type().size(), call.shape()[call.axis()]});
             return same_type(call);
           },
       .expand = expand_log_cum_sum_exp,
       .work =
           [](const Call& call, const Types&) {
             return static_cast<double>(call.type().size() * call.shape()[call.axis()]);
           }},
  };
}

}  // namespace tgauge::ops
