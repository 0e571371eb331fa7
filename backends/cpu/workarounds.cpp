#include "backends/cpu/workarounds.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace tgauge::cpu {

void keep_loads_out_of_selects(LLVMModuleRef module) {
  for (llvm::Function& function : *llvm::unwrap(module)) {
    for (llvm::Instruction& select : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SelectInst>(select) || !select.getType()->isFloatingPointTy()) continue;
      for (llvm::Use& operand : select.operands()) {
        if (llvm::isa<llvm::LoadInst>(operand.get()) && operand->getType() == select.getType())
          operand.set(llvm::IRBuilder<>(&select).CreateFreeze(operand.get()));
      }
    }
  }
}

}  // namespace tgauge::cpu
