#include "backends/codegen/functions.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <numbers>

#include "backends/codegen/control.h"

namespace tgauge::codegen {
namespace {

using llvm::IRBuilderBase;
using llvm::Value;
using loops::Opcode;
using Values = std::vector<Value*>;

/// Through memory and a loop, which compiles far faster than a call for each lane would.
Value* lane_by_lane(IRBuilderBase& ir, std::span<Value* const> arguments,
                    const std::function<Value*(const Values&)>& scalar) {
  auto* type = llvm::dyn_cast<llvm::FixedVectorType>(arguments.front()->getType());
  if (type == nullptr) return scalar({arguments.begin(), arguments.end()});
  Values slots;
  for (Value* argument : arguments)
    ir.CreateStore(argument, slots.emplace_back(add_stack_slot(ir, type)));
  llvm::Type* element = type->getElementType();
  emit_loop(ir, ir.getInt64(0), ir.getInt64(type->getNumElements()), 1, "lane", [&](Value* lane) {
    Values own;
    for (Value* slot : slots)
      own.push_back(ir.CreateLoad(element, ir.CreateGEP(element, slot, lane)));
    ir.CreateStore(scalar(own), ir.CreateGEP(element, slots.front(), lane));
  });
  return ir.CreateLoad(type, slots.front());
}

Value* call_libm(IRBuilderBase& ir, Opcode opcode, const Values& arguments) {
  llvm::Type* type = arguments.front()->getType();
  llvm::Module& module = *ir.GetInsertBlock()->getModule();
  const std::string name =
      fmt::format("{}{}{}", module.getTargetTriple().isNVPTX() ? "__nv_" : "",
                  opcode == Opcode::Rem ? "fmod" : to_string(opcode), type->isFloatTy() ? "f" : "");
  const std::vector<llvm::Type*> parameters(arguments.size(), type);
  const llvm::FunctionCallee callee =
      module.getOrInsertFunction(name, llvm::FunctionType::get(type, parameters, false));
  llvm::CallInst* call = ir.CreateCall(callee, arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  // Else LLVM swaps functions, such as pow(10, x) for exp10(x), whose errors are larger.
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

/// e^x = 2^n * e^r in f32, with |r| <= ln(2) / 2 and a Taylor series of e^r. It is within 1 ulp, as
/// the contracts ask, which the C library's own vector functions are not.
Value* vector_exp(IRBuilderBase& ir, Value* x) {
  llvm::Type* type = x->getType();
  llvm::Type* integers = type->getWithNewType(ir.getInt32Ty());
  const auto number = [&](float value) { return llvm::ConstantFP::get(type, value); };
  const auto fma = [&](Value* a, Value* b, Value* c) {
    return ir.CreateIntrinsic(llvm::Intrinsic::fma, {type}, {a, b, c});
  };

  // Past these it is 0 or infinite. A NaN goes through both.
  x = ir.CreateSelect(ir.CreateFCmpOLT(x, number(-104)), number(-104), x);
  x = ir.CreateSelect(ir.CreateFCmpOGT(x, number(89)), number(89), x);
  // Adding this rounds to a whole number, and leaves that in the low bits.
  Value* rounder = number(0x1.8p23F);
  Value* shifted = fma(x, number(std::numbers::log2e_v<float>), rounder);
  Value* n = ir.CreateFSub(shifted, rounder);
  constexpr float kLn2High = std::numbers::ln2_v<float>;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  Value* r = fma(n, number(-kLn2Low), fma(n, number(-kLn2High), x));

  Value* series = number(1.0F / 5040);
  for (const float factorial : {720.0F, 120.0F, 24.0F, 6.0F, 2.0F, 1.0F, 1.0F})
    series = fma(series, r, number(1 / factorial));

  // In two factors, since 2^n itself may be out of range.
  Value* exponent =
      ir.CreateSub(ir.CreateBitCast(shifted, integers), ir.CreateBitCast(rounder, integers));
  Value* half = ir.CreateAShr(exponent, 1);
  const auto power_of_two = [&](Value* k) {
    return ir.CreateBitCast(
        ir.CreateShl(ir.CreateAdd(k, llvm::ConstantInt::get(integers, 127)), 23), type);
  };
  return ir.CreateFMul(ir.CreateFMul(series, power_of_two(half)),
                       power_of_two(ir.CreateSub(exponent, half)));
}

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

}  // namespace

Value* emit_function(IRBuilderBase& ir, Opcode opcode, std::span<Value* const> arguments) {
  llvm::Type* type = arguments.front()->getType();
  if (opcode == Opcode::Exp && type->isVectorTy() && type->getScalarType()->isFloatTy())
    return vector_exp(ir, arguments.front());
  return lane_by_lane(ir, arguments, [&](const Values& own) { return call_libm(ir, opcode, own); });
}

Value* emit_integer_power(IRBuilderBase& ir, Value* base, Value* exponent) {
  llvm::Function* power = power_function(*ir.GetInsertBlock()->getModule());
  return lane_by_lane(ir, std::array{base, exponent},
                      [&](const Values& own) { return ir.CreateCall(power, own); });
}

}  // namespace tgauge::codegen
