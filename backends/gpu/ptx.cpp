#include "backends/gpu/ptx.h"

#include <llvm-c/BitWriter.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <map>

#include "backends/codegen/compilation.h"
#include "backends/codegen/gpu/kernels.h"
#include "backends/gpu/toolkit.h"
#include "ir/base/error.h"

namespace tgauge::gpu {
namespace {

using namespace codegen;

LLVMTargetMachineRef machine_for(int architecture, int opt_level) {
  thread_local std::map<std::pair<int, int>, Machine> machines;
  Machine& machine = machines[{architecture, opt_level}];
  if (!machine) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // The bulk copies need PTX 8.6. And in older versions, LLVM can't mark which bytes of a load
    // that it has widened are used, so the rest would look like a stray read.
    machine = make_machine("nvptx64-nvidia-cuda", fmt::format("sm_{}", architecture), "+ptx86",
                           opt_level);
  }
  return machine.get();
}

/// Defines what `module` declares and the bitcode has.
void link_needed(llvm::Module& module, const std::string& bitcode) {
  auto library = llvm::getLazyBitcodeModule({bitcode, "libdevice"}, module.getContext());
  if (!library) reject("libdevice can't be read: {}", llvm::toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  invariant(!llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded),
            "libdevice can't be linked");
}

void hide_definitions(llvm::Module& module,
                      const std::function<bool(const llvm::Function&)>& is_kept) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !is_kept(function))
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

/// One function of libdevice, optimised. Opening the whole library takes longer than most cases do.
const std::string& library_function(const llvm::Function& declared, int architecture) {
  thread_local std::map<std::pair<std::string, int>, std::string> known;
  std::string& bitcode = known[{declared.getName().str(), architecture}];
  if (!bitcode.empty()) return bitcode;
  constexpr int kLevel = 2;
  const Compilation alone(machine_for(architecture, kLevel), kLevel, [&](LLVMModuleRef handle) {
    llvm::Module& module = *llvm::unwrap(handle);
    llvm::Type* type = declared.getReturnType()->isFloatTy()
                           ? llvm::Type::getFloatTy(module.getContext())
                           : llvm::Type::getDoubleTy(module.getContext());
    module.getOrInsertFunction(
        declared.getName(),
        llvm::FunctionType::get(type, std::vector(declared.arg_size(), type), false));
    link_needed(module, libdevice());
    hide_definitions(
        module, [&](const llvm::Function& one) { return one.getName() == declared.getName(); });
  });
  return bitcode = bytes_of(LLVMWriteBitcodeToMemoryBuffer(alone.module()));
}

Compilation compiled(const Module& source, int opt_level) {
  return {machine_for(source.architecture, opt_level), opt_level, [&](LLVMModuleRef handle) {
            emit_kernels(source, handle);
            llvm::Module& module = *llvm::unwrap(handle);
            std::vector<const std::string*> needed;
            for (const llvm::Function& function : module) {
              if (function.getName().starts_with("__nv_"))
                needed.push_back(&library_function(function, source.architecture));
            }
            for (const std::string* bitcode : needed) link_needed(module, *bitcode);
            hide_definitions(module, [](const llvm::Function& one) {
              return one.getCallingConv() == llvm::CallingConv::PTX_Kernel;
            });
          }};
}

}  // namespace

std::string ptx_text(const Module& module, int opt_level) {
  return bytes_of(compiled(module, opt_level).generate(LLVMAssemblyFile));
}

std::string llvm_text(const Module& module, int opt_level) {
  return compiled(module, opt_level).text();
}

}  // namespace tgauge::gpu
