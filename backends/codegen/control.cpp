#include "backends/codegen/control.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace tgauge::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Value;

BasicBlock* add_block(llvm::IRBuilderBase& ir, const char* name) {
  return BasicBlock::Create(ir.getContext(), name, ir.GetInsertBlock()->getParent());
}

}  // namespace

llvm::Function* add_function(llvm::Module& module, const std::string& name, size_t pointers,
                             size_t integers) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Type*> parameters(pointers, llvm::PointerType::getUnqual(context));
  parameters.resize(pointers + integers, llvm::Type::getInt64Ty(context));
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  // LLVM's time grows faster than a function's size.
  function->addFnAttr(llvm::Attribute::NoInline);
  BasicBlock::Create(context, "entry", function);
  return function;
}

void emit_loop(llvm::IRBuilderBase& ir, Value* first, Value* end, int64_t step,
               const std::string& name, const std::function<void(Value*)>& body) {
  BasicBlock* before = ir.GetInsertBlock();
  BasicBlock* start = add_block(ir, "loop");
  ir.CreateBr(start);
  ir.SetInsertPoint(start);
  llvm::PHINode* counter = ir.CreatePHI(ir.getInt64Ty(), 2, name);
  body(counter);

  Value* next = ir.CreateNSWAdd(counter, ir.getInt64(step));
  counter->addIncoming(first, before);
  counter->addIncoming(next, ir.GetInsertBlock());
  BasicBlock* after = add_block(ir, "done");
  ir.CreateCondBr(ir.CreateICmpSLT(next, end), start, after);
  ir.SetInsertPoint(after);
}

void emit_branch(llvm::IRBuilderBase& ir, Value* condition, const std::function<void()>& body) {
  BasicBlock* then = add_block(ir, "then");
  BasicBlock* after = add_block(ir, "endif");
  ir.CreateCondBr(condition, then, after);
  ir.SetInsertPoint(then);
  body();
  ir.CreateBr(after);
  after->moveAfter(ir.GetInsertBlock());
  ir.SetInsertPoint(after);
}

Value* add_stack_slot(llvm::IRBuilderBase& ir, llvm::Type* type, int64_t count) {
  BasicBlock& entry = ir.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::IRBuilder<> at_start(&entry, entry.begin());
  if (count == 1) return at_start.CreateAlloca(type);
  constexpr int kCacheLine = 64;
  llvm::AllocaInst* slot = at_start.CreateAlloca(llvm::ArrayType::get(type, count));
  slot->setAlignment(llvm::Align(kCacheLine));
  return slot;
}

}  // namespace tgauge::codegen
