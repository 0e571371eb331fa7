#include "backends/codegen/arithmetic.h"

#include <llvm/IR/IRBuilder.h>

#include "backends/codegen/functions.h"
#include "ir/base/error.h"

namespace tgauge::codegen {
namespace {

using llvm::IRBuilderBase;
using llvm::Value;
using loops::Opcode;
using enum Opcode;

/// `scalar`, or a vector of it if `x` is a vector.
llvm::Type* like(const Value* x, llvm::Type* scalar) {
  return x->getType()->getWithNewType(scalar);
}

/// An integer of `x`'s type, in each lane.
Value* number(const Value* x, uint64_t value) {
  return llvm::ConstantInt::get(x->getType(), value);
}

// Conversions

/// An f32 for a half, and anything else as it is.
Value* widened(IRBuilderBase& ir, Value* x, DType dtype) {
  if (dtype == DType::F16)
    return ir.CreateFPExt(ir.CreateBitCast(x, like(x, ir.getHalfTy())), like(x, ir.getFloatTy()));
  if (dtype != DType::BF16) return x;
  return ir.CreateBitCast(ir.CreateShl(ir.CreateZExt(x, like(x, ir.getInt32Ty())), 16),
                          like(x, ir.getFloatTy()));
}

/// Rounds an f32 if `dtype` is a half.
Value* narrowed(IRBuilderBase& ir, Value* x, DType dtype) {
  if (dtype == DType::F16)
    return ir.CreateBitCast(ir.CreateFPTrunc(x, like(x, ir.getHalfTy())), like(x, ir.getInt16Ty()));
  if (dtype != DType::BF16) return x;
  // In integers, since the processor's own conversion flushes subnormals.
  Value* bits = ir.CreateBitCast(x, like(x, ir.getInt32Ty()));
  Value* is_odd = ir.CreateAnd(ir.CreateLShr(bits, 16), 1);
  Value* nearest = ir.CreateAdd(ir.CreateAdd(bits, number(bits, 0x7fff)), is_odd);
  Value* result = ir.CreateSelect(ir.CreateFCmpUNO(x, x), number(bits, 0x7fc00000), nearest);
  return ir.CreateTrunc(ir.CreateLShr(result, 16), like(x, ir.getInt16Ty()));
}

/// Cuts an f64 to f32 and sets the last bit if anything was lost. Unlike rounding to nearest, this
/// can't make a tie, so a second rounding to a half gives what a single one would.
Value* rounded_to_odd(IRBuilderBase& ir, Value* x) {
  Value* nearest = ir.CreateFPTrunc(x, like(x, ir.getFloatTy()));
  Value* back = ir.CreateFPExt(nearest, like(x, ir.getDoubleTy()));
  Value* went_up = ir.CreateFCmpOGT(ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, back),
                                    ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x));
  Value* cut = ir.CreateSub(ir.CreateBitCast(nearest, like(x, ir.getInt32Ty())),
                            ir.CreateZExt(went_up, like(x, ir.getInt32Ty())));
  Value* lost = ir.CreateZExt(ir.CreateFCmpONE(back, x), like(x, ir.getInt32Ty()));
  return ir.CreateBitCast(ir.CreateOr(cut, lost), like(x, ir.getFloatTy()));
}

/// Likewise cuts a 64-bit integer to what an f64 holds.
Value* cut_to_53_bits(IRBuilderBase& ir, Value* x, DType dtype) {
  constexpr uint64_t kSurplus = (1U << 11) - 1;
  Value* carried = ir.CreateAdd(ir.CreateAnd(x, kSurplus), number(x, kSurplus));
  Value* cut = ir.CreateAnd(ir.CreateOr(x, carried), ~kSurplus);
  Value* size = is_signed(dtype) ? ir.CreateXor(x, ir.CreateAShr(x, 63)) : x;
  return ir.CreateSelect(ir.CreateICmpULT(size, number(x, uint64_t{1} << 53)), x, cut);
}

Value* to_float(IRBuilderBase& ir, Value* x, DType from, llvm::Type* type) {
  if (is_float(from)) return ir.CreateFPCast(x, type);
  return is_signed(from) ? ir.CreateSIToFP(x, type) : ir.CreateUIToFP(x, type);
}

/// Halves come and go as f32.
Value* converted(IRBuilderBase& ir, Value* x, DType from, DType to) {
  if (to == DType::Bool) {
    Value* zero = llvm::Constant::getNullValue(x->getType());
    return is_float(from) ? ir.CreateFCmpUNE(x, zero) : ir.CreateICmpNE(x, zero);
  }
  llvm::Type* type = like(x, register_type(ir, to));
  if (!is_float(to)) {
    if (!is_float(from)) return ir.CreateIntCast(x, type, is_signed(from));
    return is_signed(to) ? ir.CreateFPToSI(x, type) : ir.CreateFPToUI(x, type);
  }
  if (!kHalves.contains(to)) return to_float(ir, x, from, type);
  if (from == DType::F32 || bit_width(from) <= 16)
    return to_float(ir, x, from, like(x, ir.getFloatTy()));
  if (from == DType::I64 || from == DType::U64) x = cut_to_53_bits(ir, x, from);
  return rounded_to_odd(ir, to_float(ir, x, from, like(x, ir.getDoubleTy())));
}

// Integers

Value* signed_remainder(IRBuilderBase& ir, Value* a, Value* b) {
  // The lowest integer over -1 traps, though its remainder is 0 like any other's.
  Value* is_minus_one = ir.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(b->getType()));
  return ir.CreateSRem(a, ir.CreateSelect(is_minus_one, number(b, 1), b));
}

Value* integer_result(IRBuilderBase& ir, Opcode opcode, bool has_sign, Value* a, Value* b) {
  const auto less = [&](Value* x, Value* y) {
    return has_sign ? ir.CreateICmpSLT(x, y) : ir.CreateICmpULT(x, y);
  };
  switch (opcode) {
    case Add: return ir.CreateAdd(a, b);
    case Sub: return ir.CreateSub(a, b);
    case Mul: return ir.CreateMul(a, b);
    case Div: return has_sign ? ir.CreateSDiv(a, b) : ir.CreateUDiv(a, b);
    case Rem: return has_sign ? signed_remainder(ir, a, b) : ir.CreateURem(a, b);
    case Pow: return emit_integer_power(ir, a, b);
    case Min: return ir.CreateSelect(less(a, b), a, b);
    case Max: return ir.CreateSelect(less(b, a), a, b);
    case And: return ir.CreateAnd(a, b);
    case Xor: return ir.CreateXor(a, b);
    case ShiftLeft: return ir.CreateShl(a, b);
    case ShiftRight: return has_sign ? ir.CreateAShr(a, b) : ir.CreateLShr(a, b);
    case Equal: return ir.CreateICmpEQ(a, b);
    case Less: return less(a, b);
    case LessOrEqual: return has_sign ? ir.CreateICmpSLE(a, b) : ir.CreateICmpULE(a, b);
    case Neg: return ir.CreateNeg(a);
    case Abs: {
      Value* is_negative = less(a, llvm::Constant::getNullValue(a->getType()));
      return ir.CreateSelect(is_negative, ir.CreateNeg(a), a);
    }
    default: broken("a float operation was given integers");
  }
}

// Floats

Value* float_result(IRBuilderBase& ir, Opcode opcode, Value* a, Value* b,
                    llvm::FastMathFlags flags) {
  const auto first_if = [&](Value* wins) {
    return ir.CreateSelect(ir.CreateOr(wins, ir.CreateFCmpUNO(a, a)), a, b);
  };
  switch (opcode) {
    case Add: return ir.CreateFAddFMF(a, b, flags);
    case Sub: return ir.CreateFSubFMF(a, b, flags);
    case Mul: return ir.CreateFMulFMF(a, b, flags);
    case Div: return ir.CreateFDiv(a, b);
    case Rem:
    case Pow: return emit_function(ir, opcode, std::array{a, b});
    case Min: return first_if(ir.CreateFCmpOLT(a, b));
    case Max: return first_if(ir.CreateFCmpOGT(a, b));
    case Equal: return ir.CreateFCmpOEQ(a, b);
    case Less: return ir.CreateFCmpOLT(a, b);
    case LessOrEqual: return ir.CreateFCmpOLE(a, b);
    case Neg: return ir.CreateFNeg(a);
    case Abs: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
    case Floor: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
    case RoundEven: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, a);
    case Sqrt: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
    default: return emit_function(ir, opcode, std::array{a});
  }
}

}  // namespace

llvm::Type* register_type(IRBuilderBase& ir, DType dtype) {
  if (dtype == DType::F32) return ir.getFloatTy();
  if (dtype == DType::F64) return ir.getDoubleTy();
  return ir.getIntNTy(bit_width(dtype));
}

Value* emit_real(IRBuilderBase& ir, DType dtype, double value) {
  llvm::Type* type = dtype == DType::F64 ? ir.getDoubleTy() : ir.getFloatTy();
  return narrowed(ir, llvm::ConstantFP::get(type, value), dtype);
}

Value* emit_apply(IRBuilderBase& ir, Opcode opcode, DType from, DType to,
                  std::span<Value* const> operands, bool may_fuse_multiply_add) {
  if (opcode == Select) return ir.CreateSelect(operands[0], operands[1], operands[2]);
  Value* a = widened(ir, operands[0], from);
  Value* b = operands.size() > 1 ? widened(ir, operands[1], from) : nullptr;
  if (opcode == Cast) return narrowed(ir, converted(ir, a, from, to), to);
  if (!is_float(from)) return integer_result(ir, opcode, is_signed(from), a, b);

  // A half is rounded after each operation, which leaves nothing to fuse.
  llvm::FastMathFlags flags;
  flags.setAllowContract(may_fuse_multiply_add && !kHalves.contains(from));
  return narrowed(ir, float_result(ir, opcode, a, b, flags), to);
}

}  // namespace tgauge::codegen
