#include "ir/base/error.h"
#include "lowering/kernels/kernels.h"

namespace tgauge::loops {
namespace {

/// The remainder that takes the divisor's sign.
Expr floored_remainder(const Expr& dividend, const Expr& divisor) {
  const Expr rest = compute(Opcode::Rem, {dividend, divisor});
  const Expr zero = literal(rest.dtype(), 0);
  const Expr signs_differ = select(divisor < zero, zero < rest, rest < zero);
  return select(signs_differ, rest + divisor, rest);
}

Expr power(const Expr& base, Expr exponent) {
  const DType wide = is_float(base.dtype()) ? DType::F64 : DType::I64;
  if (wide == DType::I64 && is_float(exponent.dtype())) {
    // Only 0, 1 and -1 have so high a power, and every float from this bound on is even.
    exponent = compute(Opcode::Min, {cast(exponent, DType::F64), literal(DType::F64, 0x1p62)});
  }
  return cast(compute(Opcode::Pow, {cast(base, wide), cast(exponent, wide)}), base.dtype());
}

/// In halves, so that many operands make no deep expression.
Expr folded(Opcode opcode, std::span<const Expr> operands) {
  if (operands.size() == 1) return operands.front();
  const size_t half = operands.size() / 2;
  return compute(opcode,
                 {folded(opcode, operands.first(half)), folded(opcode, operands.subspan(half))});
}

Expr element_of(const KernelBuilder& kernel, const Exprs& x) {
  const Operation& op = kernel.op();
  if (op.is(Primitive::Mod) && op.flag("fmod")) return compute(Opcode::Rem, x);
  if (op.is(Primitive::BitShift))
    return compute(op.choice("direction") == "LEFT" ? Opcode::ShiftLeft : Opcode::ShiftRight, x);
  return scalar_result(kernel.primitive(), x, kernel.result().dtype);
}

}  // namespace

Expr scalar_result(Primitive op, const Exprs& x, DType dtype) {
  using P = Primitive;
  switch (op) {
    case P::Add: return compute(Opcode::Add, x);
    case P::Sub: return compute(Opcode::Sub, x);
    case P::Mul: return compute(Opcode::Mul, x);
    case P::Div: return compute(Opcode::Div, x);
    case P::Mod:
      if (kUnsigned.contains(x[0].dtype())) return compute(Opcode::Rem, x);
      return floored_remainder(x[0], x[1]);
    case P::Pow: return power(x[0], x[1]);
    case P::Min: return folded(Opcode::Min, x);
    case P::Max: return folded(Opcode::Max, x);
    case P::Neg: return compute(Opcode::Neg, x);
    case P::Abs: return compute(Opcode::Abs, x);
    case P::Floor: return compute(Opcode::Floor, x);
    case P::Round: return compute(Opcode::RoundEven, x);
    case P::Sqrt: return compute(Opcode::Sqrt, x);
    case P::Exp: return compute(Opcode::Exp, x);
    case P::Log: return compute(Opcode::Log, x);
    case P::Sin: return compute(Opcode::Sin, x);
    case P::Cos: return compute(Opcode::Cos, x);
    case P::Atan: return compute(Opcode::Atan, x);
    case P::Asin: return compute(Opcode::Asin, x);
    case P::Acos: return compute(Opcode::Acos, x);
    case P::Tanh: return compute(Opcode::Tanh, x);
    case P::Erf: return compute(Opcode::Erf, x);
    case P::Equal: return compute(Opcode::Equal, x);
    case P::Less: return compute(Opcode::Less, x);
    case P::LessOrEqual: return compute(Opcode::LessOrEqual, x);
    case P::BitwiseAnd: return compute(Opcode::And, x);
    case P::BitwiseXor: return compute(Opcode::Xor, x);
    case P::Where: return compute(Opcode::Select, x);
    case P::Cast: return cast(x[0], dtype);
    case P::Expand: return x[0];
    default: broken("a primitive has no lowering");
  }
}

void lower_elementwise(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  kernel.fill([&](const Point& point) {
    Exprs operands;
    for (int64_t i = 0; i < call.count(); ++i) {
      operands.push_back(kernel.load(i, unbroadcast(point, call.shape(i))));
    }
    return element_of(kernel, operands);
  });
}

}  // namespace tgauge::loops
