#include "backends/codegen/module.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <set>

#include "backends/codegen/control.h"
#include "backends/codegen/statements.h"
#include "lowering/loops/traversal.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using llvm::Value;

std::set<StorageId> shared_storages(const Program& program, const Kernel& kernel) {
  std::set<StorageId> used;
  for_each_element(kernel.body, [&](const Element& element) {
    if (!program.storage_of(element.buffer).is_local)
      used.insert(program.buffer(element.buffer).storage);
  });
  return used;
}

/// It takes a pointer for each of the storages, in their order.
llvm::Function* emit_kernel(const Program& program, size_t number,
                            const std::set<StorageId>& storages, Fault fault,
                            llvm::Module& module) {
  llvm::Function* function = add_function(module, fmt::format("kernel{}", number), storages.size());
  Scope scope;
  for (const StorageId id : storages) {
    llvm::Argument* argument = function->getArg(scope.pointers.size());
    argument->addAttr(llvm::Attribute::NoAlias);
    argument->setName(printable(program.storage(id).name));
    scope.pointers[id] = argument;
  }
  llvm::IRBuilder<> ir(&function->getEntryBlock());
  emit_block(program, program.kernels[number].body, std::move(scope), ir, fault);
  ir.CreateRetVoid();
  return function;
}

}  // namespace

void emit_program(const Program& program, Fault fault, LLVMModuleRef handle) {
  llvm::Module& module = *llvm::unwrap(handle);
  llvm::Function* entry = add_function(module, kEntryName, 3);
  entry->addFnAttr(llvm::Attribute::OptimizeNone);  // It is long, and has nothing to gain.
  entry->getArg(0)->setName("storages");
  entry->getArg(1)->setName("running_kernel");
  entry->getArg(2)->setName("runner");
  llvm::IRBuilder<> ir(&entry->getEntryBlock());

  for (size_t number = 0; number < program.kernels.size(); ++number) {
    const std::set<StorageId> storages = shared_storages(program, program.kernels[number]);
    std::vector<Value*> arguments;
    for (const StorageId id : storages) {
      Value* slot = ir.CreateConstInBoundsGEP1_64(ir.getPtrTy(), entry->getArg(0), index_of(id));
      arguments.push_back(ir.CreateLoad(ir.getPtrTy(), slot, printable(program.storage(id).name)));
    }
    ir.CreateStore(ir.getInt32(number), entry->getArg(1), /*isVolatile=*/true);
    ir.CreateCall(emit_kernel(program, number, storages, fault, module), arguments);
  }
  ir.CreateRetVoid();

  if (llvm::GlobalVariable* runner = module.getGlobalVariable(kParallelForName)) {
    runner->setLinkage(llvm::GlobalValue::InternalLinkage);
    runner->setInitializer(llvm::Constant::getNullValue(ir.getPtrTy()));
    ir.SetInsertPoint(entry->getEntryBlock().begin());
    ir.CreateStore(entry->getArg(2), runner);
  }
}

}  // namespace tgauge::codegen
