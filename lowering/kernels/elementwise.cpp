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
  if (op.is(Op::Mod) && op.flag("fmod")) return compute(Opcode::Rem, x);
  if (op.is(Op::BitShift))
    return compute(op.choice("direction") == "LEFT" ? Opcode::ShiftLeft : Opcode::ShiftRight, x);
  return scalar_result(kernel.primitive(), x, kernel.result().dtype);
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

}  // namespace

Expr scalar_result(Op op, const Exprs& x, DType dtype) {
  switch (op) {
    case Op::Add: return compute(Opcode::Add, x);
    case Op::Sub: return compute(Opcode::Sub, x);
    case Op::Mul: return compute(Opcode::Mul, x);
    case Op::Div: return compute(Opcode::Div, x);
    case Op::Mod:
      if (kUnsigned.contains(x[0].dtype())) return compute(Opcode::Rem, x);
      return floored_remainder(x[0], x[1]);
    case Op::Pow: return power(x[0], x[1]);
    case Op::Min: return folded(Opcode::Min, x);
    case Op::Max: return folded(Opcode::Max, x);
    case Op::Neg: return compute(Opcode::Neg, x);
    case Op::Abs: return compute(Opcode::Abs, x);
    case Op::Floor: return compute(Opcode::Floor, x);
    case Op::Round: return compute(Opcode::RoundEven, x);
    case Op::Sqrt: return compute(Opcode::Sqrt, x);
    case Op::Exp: return compute(Opcode::Exp, x);
    case Op::Log: return compute(Opcode::Log, x);
    case Op::Sin: return compute(Opcode::Sin, x);
    case Op::Cos: return compute(Opcode::Cos, x);
    case Op::Atan: return compute(Opcode::Atan, x);
    case Op::Asin: return compute(Opcode::Asin, x);
    case Op::Acos: return compute(Opcode::Acos, x);
    case Op::Tanh: return compute(Opcode::Tanh, x);
    case Op::Erf: return compute(Opcode::Erf, x);
    case Op::Equal: return compute(Opcode::Equal, x);
    case Op::Less: return compute(Opcode::Less, x);
    case Op::LessOrEqual: return compute(Opcode::LessOrEqual, x);
    case Op::BitwiseAnd: return compute(Opcode::And, x);
    case Op::BitwiseXor: return compute(Opcode::Xor, x);
    case Op::Where: return compute(Opcode::Select, x);
    case Op::Cast: return cast(x[0], dtype);
    case Op::Expand: return x[0];
    default: broken(fmt::format("{} has no case in scalar_result", def_of(op).name));
  }
}

Kernels::Part elementwise_kernels() {
  return {"lowering/kernels/elementwise.cpp",
          {{{Op::Add,         Op::Sub,        Op::Mul,        Op::Div,      Op::Mod,   Op::Pow,
             Op::Min,         Op::Max,        Op::Abs,        Op::Neg,      Op::Floor, Op::Round,
             Op::Sqrt,        Op::Exp,        Op::Log,        Op::Sin,      Op::Cos,   Op::Atan,
             Op::Asin,        Op::Acos,       Op::Tanh,       Op::Erf,      Op::Equal, Op::Less,
             Op::LessOrEqual, Op::BitwiseAnd, Op::BitwiseXor, Op::BitShift, Op::Where, Op::Cast,
             Op::Expand},
            lower_elementwise}}};
}

}  // namespace tgauge::loops
