#include "backends/codegen/arithmetic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "ir/base/error.h"

namespace tgauge::codegen {
namespace {

using llvm::IRBuilderBase;
using llvm::Value;
using loops::Opcode;
using enum Opcode;

// Conversions

/// An f32 for a half, and anything else as it is.
Value* widened(IRBuilderBase& ir, Value* x, DType dtype) {
  if (dtype == DType::F16)
    return ir.CreateFPExt(ir.CreateBitCast(x, ir.getHalfTy()), ir.getFloatTy());
  if (dtype != DType::BF16) return x;
  return ir.CreateBitCast(ir.CreateShl(ir.CreateZExt(x, ir.getInt32Ty()), 16), ir.getFloatTy());
}

/// Rounds an f32 if `dtype` is a half.
Value* narrowed(IRBuilderBase& ir, Value* x, DType dtype) {
  if (dtype == DType::F16)
    return ir.CreateBitCast(ir.CreateFPTrunc(x, ir.getHalfTy()), ir.getInt16Ty());
  if (dtype != DType::BF16) return x;
  // In integers, since the processor's own conversion flushes subnormals.
  Value* bits = ir.CreateBitCast(x, ir.getInt32Ty());
  Value* is_odd = ir.CreateAnd(ir.CreateLShr(bits, 16), 1);
  Value* nearest = ir.CreateAdd(ir.CreateAdd(bits, ir.getInt32(0x7fff)), is_odd);
  Value* result = ir.CreateSelect(ir.CreateFCmpUNO(x, x), ir.getInt32(0x7fc00000), nearest);
  return ir.CreateTrunc(ir.CreateLShr(result, 16), ir.getInt16Ty());
}

/// Cuts an f64 to f32 and sets the last bit if anything was lost. Unlike rounding to nearest, this
/// can't make a tie, so a second rounding to a half gives what a single one would.
Value* rounded_to_odd(IRBuilderBase& ir, Value* x) {
  Value* nearest = ir.CreateFPTrunc(x, ir.getFloatTy());
  Value* back = ir.CreateFPExt(nearest, ir.getDoubleTy());
  Value* went_up = ir.CreateFCmpOGT(ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, back),
                                    ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x));
  Value* cut = ir.CreateSub(ir.CreateBitCast(nearest, ir.getInt32Ty()),
                            ir.CreateZExt(went_up, ir.getInt32Ty()));
  Value* lost = ir.CreateZExt(ir.CreateFCmpONE(back, x), ir.getInt32Ty());
  return ir.CreateBitCast(ir.CreateOr(cut, lost), ir.getFloatTy());
}

/// Likewise cuts a 64-bit integer to what an f64 holds.
Value* cut_to_53_bits(IRBuilderBase& ir, Value* x, DType dtype) {
  constexpr uint64_t kSurplus = (1U << 11) - 1;
  Value* carried = ir.CreateAdd(ir.CreateAnd(x, kSurplus), ir.getInt64(kSurplus));
  Value* cut = ir.CreateAnd(ir.CreateOr(x, carried), ~kSurplus);
  Value* size = is_signed(dtype) ? ir.CreateXor(x, ir.CreateAShr(x, 63)) : x;
  return ir.CreateSelect(ir.CreateICmpULT(size, ir.getInt64(uint64_t{1} << 53)), x, cut);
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
  llvm::Type* type = register_type(ir, to);
  if (!is_float(to)) {
    if (!is_float(from)) return ir.CreateIntCast(x, type, is_signed(from));
    return is_signed(to) ? ir.CreateFPToSI(x, type) : ir.CreateFPToUI(x, type);
  }
  if (!kHalves.contains(to)) return to_float(ir, x, from, type);
  if (from == DType::F32 || bit_width(from) <= 16) return to_float(ir, x, from, ir.getFloatTy());
  if (from == DType::I64 || from == DType::U64) x = cut_to_53_bits(ir, x, from);
  return rounded_to_odd(ir, to_float(ir, x, from, ir.getDoubleTy()));
}

// Integers

/// Defines, once a module, exponentiation by squaring in i64.
llvm::Function* power_function(llvm::Module& module) {
  constexpr std::string_view kName = "integer_power";
  if (llvm::Function* defined = module.getFunction(kName)) return defined;
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Type* i64 = ir.getInt64Ty();
  auto* function = llvm::Function::Create(llvm::FunctionType::get(i64, {i64, i64}, false),
                                          llvm::Function::InternalLinkage, kName, module);
  function->setDoesNotThrow();
  auto* entry = llvm::BasicBlock::Create(ir.getContext(), "entry", function);
  auto* loop = llvm::BasicBlock::Create(ir.getContext(), "loop", function);
  auto* done = llvm::BasicBlock::Create(ir.getContext(), "done", function);
  ir.SetInsertPoint(entry);
  ir.CreateBr(loop);

  ir.SetInsertPoint(loop);
  const auto variable = [&](Value* first) {
    llvm::PHINode* phi = ir.CreatePHI(i64, 2);
    phi->addIncoming(first, entry);
    return phi;
  };
  llvm::PHINode* base = variable(function->getArg(0));
  llvm::PHINode* exponent = variable(function->getArg(1));
  llvm::PHINode* result = variable(ir.getInt64(1));
  Value* is_odd = ir.CreateTrunc(exponent, ir.getInt1Ty());
  Value* product = ir.CreateSelect(is_odd, ir.CreateMul(result, base), result);
  Value* halved = ir.CreateLShr(exponent, 1);
  base->addIncoming(ir.CreateMul(base, base), loop);
  exponent->addIncoming(halved, loop);
  result->addIncoming(product, loop);
  ir.CreateCondBr(ir.CreateIsNull(halved), done, loop);

  ir.SetInsertPoint(done);
  ir.CreateRet(product);
  return function;
}

Value* signed_remainder(IRBuilderBase& ir, Value* a, Value* b) {
  // The lowest integer over -1 traps, though its remainder is 0 like any other's.
  Value* is_minus_one = ir.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(b->getType()));
  return ir.CreateSRem(a,
                       ir.CreateSelect(is_minus_one, llvm::ConstantInt::get(b->getType(), 1), b));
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
    case Pow: return ir.CreateCall(power_function(*ir.GetInsertBlock()->getModule()), {a, b});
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

Value* call_libm(IRBuilderBase& ir, Opcode opcode, llvm::ArrayRef<Value*> arguments) {
  llvm::Type* type = arguments.front()->getType();
  const std::string name = fmt::format("{}{}", to_string(opcode), type->isFloatTy() ? "f" : "");
  const std::vector<llvm::Type*> parameters(arguments.size(), type);
  const llvm::FunctionCallee callee = ir.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(type, parameters, false));
  llvm::CallInst* call = ir.CreateCall(callee, arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  // Else LLVM swaps functions, such as pow(10, x) for exp10(x), whose errors are larger.
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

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
    case Rem: return ir.CreateFRem(a, b);
    case Pow: return call_libm(ir, opcode, {a, b});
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
    default: return call_libm(ir, opcode, {a});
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

Value* emit_apply(IRBuilderBase& ir, const loops::Apply& apply, DType to,
                  std::span<Value* const> operands, bool may_fuse_multiply_add) {
  if (apply.opcode == Select) return ir.CreateSelect(operands[0], operands[1], operands[2]);
  const DType from = apply.operands.front().dtype();
  Value* a = widened(ir, operands[0], from);
  Value* b = operands.size() > 1 ? widened(ir, operands[1], from) : nullptr;
  if (apply.opcode == Cast) return narrowed(ir, converted(ir, a, from, to), to);
  if (!is_float(from)) return integer_result(ir, apply.opcode, is_signed(from), a, b);

  // A half is rounded after each operation, which leaves nothing to fuse or reorder.
  llvm::FastMathFlags flags;
  flags.setAllowContract(may_fuse_multiply_add && !kHalves.contains(from));
  flags.setAllowReassoc(apply.any_order && !kHalves.contains(from));
  return narrowed(ir, float_result(ir, apply.opcode, a, b, flags), to);
}

}  // namespace tgauge::codegen
