#include "reference/routines/scalars.h"

#include "reference/elements/comparisons.h"
#include "reference/elements/conversions.h"
#include "reference/gradients/slopes.h"
#include "reference/numbers/precise.h"

namespace tgauge::reference {
namespace {

using enum Op;

template <class Element>
Int compared(Op op, const Element& a, const Element& b) {
  return op == Equal ? equal(a, b) : less(a, b, op == LessOrEqual);
}

Int on_integers(Op op, const Int& a, const Int& b, DType dtype) {
  const IntArithmetic in(dtype, false);
  switch (op) {
    case Add: return in.add(a, b);
    case Sub: return in.subtract(a, b);
    case Mul: return in.multiply(a, b);
    case Div: return in.divide(a, b);
    case Mod: return in.modulo(a, b, false);
    case Min: return minimum(a, b);
    case Max: return maximum(a, b);
    case Neg: return in.subtract({}, a);
    case Abs: return in.absolute(a);
    case Cast: return in.convert(a);
    default: return compared(op, a, b);
  }
}

template <class Real>
Float<Real> on_floats(Op op, const Float<Real>& a, const Float<Real>& b, const Rounded<Real>& in) {
  switch (op) {
    case Add: return in.add(a, b);
    case Sub: return in.add(a, -b);
    case Mul: return in.multiply(a, b);
    case Div: return in.divide(a, b);
    case Min: return minimum(a, b);
    case Max: return maximum(a, b);
    case Neg: return -a;
    case Abs: return absolute(a);
    case Floor: return stepped(a, [](const Real& v) { return floor_of(v); });
    case Cast: return in(a);
    default: return in.function(function_for(op).value(), a);
  }
}

template <class Real>
Scalar<Real> result_of(Op op, DType dtype, std::span<const Scalar<Real>> x,
                       const Contract& contract) {
  const Scalar<Real>& a = x.front();
  const Scalar<Real>& b = x.back();
  if (op == Where) {
    Scalar<Real> chosen{x[a.integer().exact != 0 ? 1 : 2].element};
    if (!a.integer().is_single()) chosen.include(x[a.integer().exact != 0 ? 2 : 1]);
    return chosen;
  }
  if (is_float(dtype)) {
    const Rounded<Real> in(contract, dtype);
    return {a.is_real() ? on_floats(op, a.real(), b.real(), in)
                        : in(from_integer<Real>(a.integer()))};
  }
  if (!a.is_real()) return {on_integers(op, a.integer(), b.integer(), dtype)};
  return {op == Cast ? to_integer_dtype(a.real(), dtype) : compared(op, a.real(), b.real())};
}

template <class Real>
Slope<Real> slope_by(size_t operand, Op op, std::span<const Scalar<Real>> x, const Float<Real>& y,
                     const Rounded<Real>& in) {
  if (op == Where) {
    const Int& condition = x[0].integer();
    const Wide taken = operand == 1 ? 1 : 0;
    return Slope<Real>::share(condition.exact == taken, condition.contains(taken),
                              condition.contains(1 - taken));
  }
  const std::array both{x.front().real(), x.back().real()};
  return slope_of<Real>(op, operand, std::span(both).first(x.size()), y, in);
}

}  // namespace

template <class Real>
Scalar<Real> apply_to_scalars(Op op, DType from, DType dtype, std::span<const Scalar<Real>> x,
                              const Contract& contract, Tape<Real>* tape) {
  Scalar<Real> y = result_of(op, dtype, x, contract);
  for (size_t k = 0; tape != nullptr && k < x.size(); ++k) {
    if (x[k].on_tape == Tape<Real>::kFixed) continue;
    if (y.is_real()) {
      if (y.on_tape == Tape<Real>::kFixed) y.on_tape = tape->floats++;
      tape->add({y.on_tape,
                 x[k].on_tape,
                 slope_by(k, op, x, y.real(), {contract, dtype}),
                 {contract, from, dtype}});
    } else if (op == Cast ? may_be_whole(x[0].real()) : may_touch(x[0].real(), x[1].real())) {
      tape->jumps.push_back(x[k].on_tape);
    }
  }
  return y;
}

template Scalar<double> apply_to_scalars(Op, DType, DType, std::span<const Scalar<double>>,
                                         const Contract&, Tape<double>*);
template Scalar<Precise> apply_to_scalars(Op, DType, DType, std::span<const Scalar<Precise>>,
                                          const Contract&, Tape<Precise>*);

}  // namespace tgauge::reference
