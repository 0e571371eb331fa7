#include <algorithm>

#include "fuzz/routines/scope.h"

namespace tgauge::routines {
namespace {

using enum Op;
using routine::apply;
using routine::index;

/// The user's limits on ops hold in here too.
bool may_use(const Scope& scope, Op op) {
  return scope.draft.dtypes_of(def_of(op)).contains(scope.dtype) &&
         routine::spelling_of(op).dtypes.contains(scope.dtype);
}

Expr draw_number(Scope& scope) {
  return routine::number(scope.dtype, is_float(scope.dtype)
                                          ? scope.choose.one_of({0.5, 0.25, 2.0, -0.5, 0.75, 0.1})
                                          : scope.choose.one_of({2.0, 3.0, 5.0, 7.0}));
}

Expr draw_leaf(Scope& scope) {
  Choices& choose = scope.choose;
  switch (choose.weighted({5, 4, 3, 1, scope.counters.empty() ? 0 : 0.5})) {
    case 0: return draw_source(scope);
    case 1: return draw_element(scope, scope.subject);
    case 2:
      return draw_element(scope,
                          choose.chance(0.5) ? scope.places.back() : choose.one_of(scope.places));
    case 3: return draw_number(scope);
    default: return cast(choose.one_of(scope.counters).expr, scope.dtype);
  }
}

/// At least 1.
Expr made_positive(const Scope& scope, const Expr& x) {
  const Expr one = routine::number(scope.dtype, 1);
  return is_float(scope.dtype) ? x * x + one : apply(Max, {x, one});
}

}  // namespace

Expr draw_source(Scope& scope) {
  return cast(draw_element(scope, scope.choose.one_of(scope.sources)), scope.dtype);
}

Expr draw_value(Scope& scope, int depth) {
  Choices& choose = scope.choose;
  constexpr std::array kOps = {Add,  Sub, Mul, Div, Mod, Min,  Max,  Neg, Abs,  Where,
                               Sqrt, Exp, Log, Sin, Cos, Atan, Tanh, Erf, Floor};
  constexpr std::array kWeights = {12.0, 4.0, 7.0, 1.5, 1.0, 1.0, 1.5, 0.4, 0.5, 1.0,
                                   0.5,  0.5, 0.4, 0.5, 0.3, 0.3, 0.7, 0.3, 0.2};
  if (depth == 0 || choose.chance(0.15)) return draw_leaf(scope);
  const Op op = kOps[choose.weighted(kWeights)];
  Expr first = draw_value(scope, depth - 1);
  if (!may_use(scope, op)) return first;
  const auto second = [&] { return draw_value(scope, depth - 1); };
  switch (op) {
    // A small factor keeps a recurrence from growing.
    case Mul: return first * (choose.chance(0.5) ? second() : draw_number(scope));
    case Div:
    case Mod:
      return apply(
          op, {first, choose.chance(0.5) ? made_positive(scope, second()) : draw_number(scope)});
    case Where: return apply(op, {draw_condition(scope), first, second()});
    case Sqrt:
    case Log: return apply(op, {made_positive(scope, first)});
    default:
      return routine::spelling_of(op).operands == 1 ? apply(op, {first})
                                                    : apply(op, {first, second()});
  }
}

Expr draw_condition(Scope& scope) {
  Choices& choose = scope.choose;
  const double by_counters = scope.counters.empty() ? 0 : 1;
  const Op comparison = choose.chance(0.5) ? LessOrEqual : Less;
  switch (choose.weighted({5, 2 * by_counters, 1.5 * by_counters, by_counters, 0.5})) {
    case 0:
      return apply(comparison,
                   {draw_leaf(scope), choose.chance(0.5) ? draw_leaf(scope) : draw_number(scope)});
    case 1: {
      const Bounded x = choose.one_of(scope.counters);
      const Expr middle = index(choose.between(x.least, x.most));
      return choose.chance(0.5) ? apply(comparison, {middle, x.expr})
                                : apply(comparison, {x.expr, middle});
    }
    case 2: {
      const Expr other = choose.one_of(scope.counters).expr;
      return choose.chance(0.3) ? negation(apply(Equal, {scope.counters.back().expr, other}))
                                : apply(comparison, {scope.counters.back().expr, other});
    }
    case 3:
      return apply(Equal,
                   {apply(Mod, {choose.one_of(scope.counters).expr, index(choose.between(2, 3))}),
                    index(0)});
    default:
      return apply(Where,
                   {draw_condition(scope), draw_condition(scope), routine::number(DType::Bool, 0)});
  }
}

}  // namespace tgauge::routines
