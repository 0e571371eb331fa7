#pragma once

#include <numbers>

#include "ir/base/error.h"
#include "ir/graph/wire.h"
#include "ir/routine/routine.h"

/// The derivatives of the elementwise primitives, for graphs and for loop programs alike.
namespace tgauge::gradients {

inline Wire like(const Wire& x, double value) { return x.scalar(value); }
inline routine::Expr like(const routine::Expr& x, double value) {
  return routine::number(x.dtype, value);
}

inline routine::Expr where(const routine::Expr& condition, const routine::Expr& yes,
                           const routine::Expr& no) {
  return select(condition, yes, no);
}

inline Wire call(Op function, const Wire& x) { return x.then(function); }
inline routine::Expr call(Op function, const routine::Expr& x) {
  return routine::apply(function, {x});
}

/// The gradient by a or by b, given that by y = op(a, b). An op of one operand ignores b.
template <class Value>
Value pulled_back(Op op, bool by_first, const Value& gradient, const Value& a, const Value& b,
                  const Value& y) {
  using enum Op;
  const Value& g = gradient;
  const Value one = like(g, 1);
  const Value zero = like(g, 0);
  switch (op) {
    case Add: return g;
    case Sub: return by_first ? g : -g;
    case Neg: return -g;
    case Mul: return g * (by_first ? b : a);
    case Div: return by_first ? g / b : -(g * (y / b));
    case Mod: return by_first ? g : g * ((y - a) / b);
    case Min: return by_first ? where(b < a, zero, g) : where(b < a, g, zero);
    case Max: return by_first ? where(a < b, zero, g) : where(a < b, g, zero);
    case Abs: return where(a < zero, -g, g);
    case Sqrt: return g * (like(g, 0.5) / y);
    case Exp: return g * y;
    case Log: return g / a;
    case Sin: return g * call(Cos, a);
    case Cos: return -(g * call(Sin, a));
    case Atan: return g / (one + a * a);
    case Asin: return g / call(Sqrt, one - a * a);
    case Acos: return -(g / call(Sqrt, one - a * a));
    case Tanh: return g * (one - y * y);
    case Erf: return g * (call(Exp, -(a * a)) * like(g, 2 * std::numbers::inv_sqrtpi));
    default:
      broken(fmt::format("{} has no derivative; add one to lowering/gradients/formulas.h",
                         def_of(op).name));
  }
}

/// Those whose derivative is zero wherever they have one.
constexpr bool is_step_function(Op op) { return op == Op::Floor || op == Op::Round; }

}  // namespace tgauge::gradients
