#include "backends/cpu/jit.h"

#include <llvm-c/LLJIT.h>

#include <array>
#include <bit>

#include "backends/codegen/compilation.h"
#include "backends/cpu/workarounds.h"

namespace tgauge::cpu {
namespace {

using namespace codegen;

LLVMTargetMachineRef host_machine(int opt_level) {
  thread_local std::array<Machine, kOptLevels> machines;
  Machine& machine = machines.at(opt_level);
  if (!machine) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    machine = make_machine(taken(LLVMGetDefaultTargetTriple()), taken(LLVMGetHostCPUName()),
                           taken(LLVMGetHostCPUFeatures()), opt_level);
  }
  return machine.get();
}

Compilation compiled(const loops::Program& program, int opt_level, Fault fault) {
  return {host_machine(opt_level), opt_level,
          [&](LLVMModuleRef module) { emit_program(program, fault, module); }};
}

/// It lives as long as the process, and finds the C library's functions there.
LLVMOrcLLJITRef linker() {
  static LLVMOrcOpaqueLLJIT* const jit = [] {
    LLVMOrcLLJITRef created = nullptr;
    check("start its JIT", LLVMOrcCreateLLJIT(&created, nullptr));
    return created;
  }();
  return jit;
}

void unload(LLVMOrcResourceTrackerRef code) {
  if (LLVMErrorRef error = LLVMOrcResourceTrackerRemove(code)) LLVMConsumeError(error);
  LLVMOrcReleaseResourceTracker(code);
}

}  // namespace

Executable::Executable(const loops::Program& program, int opt_level, Fault fault)
    : code_(nullptr, unload) {
  const Compilation module = compiled(program, opt_level, fault);
  if (opt_level < kFirstOptimisingLevel) keep_loads_out_of_selects(module.module());
  code_.reset(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker())));
  check("load the code",
        LLVMOrcLLJITAddObjectFileWithRT(linker(), code_.get(), module.generate(LLVMObjectFile)));
  LLVMOrcExecutorAddress address = 0;
  check("link the code", LLVMOrcLLJITLookup(linker(), &address, kEntryName));
  entry_ = std::bit_cast<Entry>(address);
}

std::string llvm_text(const loops::Program& program, int opt_level, Fault fault) {
  return compiled(program, opt_level, fault).text();
}

int64_t vector_bytes() {
  static const int64_t bytes = [] {
    const std::string features = taken(LLVMGetHostCPUFeatures());
    if (features.find("+avx512f") != std::string::npos) return 64;
    return features.find("+avx2") != std::string::npos ? 32 : 16;
  }();
  return bytes;
}

}  // namespace tgauge::cpu
