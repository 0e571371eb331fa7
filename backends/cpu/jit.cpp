#include "backends/cpu/jit.h"

// LLVM's C interface does all that is needed here, and compiles many times faster.
#include <fmt/core.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>
#include <bit>

#include "backends/run_error.h"

namespace tgauge::cpu {
namespace {

struct Level {
  /// As `opt -passes` takes them.
  const char* passes;
  bool unrolls;
  LLVMCodeGenOptLevel code_generation;
};

constexpr auto kLevels = std::to_array<Level>({
    {nullptr, false, LLVMCodeGenLevelNone},
    // A few scalar passes cost little. LLVM's own O1 takes nearly as long as its O2, mostly in the
    // optimising code generator.
    {"function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))", false,
     LLVMCodeGenLevelNone},
    {"default<O2>", false, LLVMCodeGenLevelDefault},
    {"default<O3>", true, LLVMCodeGenLevelAggressive},
});

template <class Handle, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                              decltype([](Handle handle) { Dispose(handle); })>;
using Message = Owned<char*, LLVMDisposeMessage>;
using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

[[noreturn]] void fail(std::string_view step, const char* reason) {
  throw RunError(Verdict::CompileError, fmt::format("LLVM failed to {}: {}", step, reason));
}

void check(std::string_view step, LLVMErrorRef error) {
  if (error != nullptr)
    fail(step, Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

/// For the calls that return true on failure, and a message through their argument.
template <class Call>
void check_call(std::string_view step, const Call& call) {
  char* text = nullptr;
  const bool failed = call(&text) != 0;
  const Message message(text);
  if (failed) fail(step, message.get());
}

Machine make_machine(const Level& level) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const Message triple(LLVMGetDefaultTargetTriple());
  const Message processor(LLVMGetHostCPUName());
  const Message features(LLVMGetHostCPUFeatures());
  LLVMTargetRef target = nullptr;
  check_call("find this machine's target",
             [&](char** text) { return LLVMGetTargetFromTriple(triple.get(), &target, text); });
  return Machine(LLVMCreateTargetMachine(target, triple.get(), processor.get(), features.get(),
                                         level.code_generation, LLVMRelocPIC, LLVMCodeModelSmall));
}

LLVMTargetMachineRef host_machine(int opt_level) {
  thread_local std::array<Machine, kLevels.size()> machines;
  Machine& machine = machines.at(opt_level);
  if (!machine) machine = make_machine(kLevels.at(opt_level));
  return machine.get();
}

/// A program's optimised module. It has its own context, since a context never frees a constant.
class Module {
 public:
  Module(const loops::Program& program, int opt_level, Fault fault)
      : machine_(host_machine(opt_level)) {
    LLVMSetTarget(module_.get(), Message(LLVMGetTargetMachineTriple(machine_)).get());
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
        LLVMCreateTargetDataLayout(machine_));
    LLVMSetModuleDataLayout(module_.get(), layout.get());
    codegen::emit_program(program, fault, module_.get());
    check_call("verify the module", [&](char** text) {
      return LLVMVerifyModule(module_.get(), LLVMReturnStatusAction, text);
    });
    optimise(kLevels.at(opt_level));
  }

  std::string text() const { return Message(LLVMPrintModuleToString(module_.get())).get(); }

  /// The caller owns it.
  LLVMMemoryBufferRef object_file() const {
    LLVMMemoryBufferRef object = nullptr;
    check_call("generate code", [&](char** text) {
      return LLVMTargetMachineEmitToMemoryBuffer(machine_, module_.get(), LLVMObjectFile, text,
                                                 &object);
    });
    return object;
  }

 private:
  void optimise(const Level& level) {
    if (level.passes == nullptr) return;
    const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
        LLVMCreatePassBuilderOptions());
    LLVMPassBuilderOptionsSetLoopUnrolling(options.get(), level.unrolls ? 1 : 0);
    LLVMPassBuilderOptionsSetLoopInterleaving(options.get(), level.unrolls ? 1 : 0);
    check("optimise", LLVMRunPasses(module_.get(), level.passes, machine_, options.get()));
  }

  LLVMTargetMachineRef machine_;
  Owned<LLVMContextRef, LLVMContextDispose> context_{LLVMContextCreate()};
  Owned<LLVMModuleRef, LLVMDisposeModule> module_{
      LLVMModuleCreateWithNameInContext("tgauge", context_.get())};
};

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
  const Module module(program, opt_level, fault);
  code_.reset(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker())));
  check("load the code",
        LLVMOrcLLJITAddObjectFileWithRT(linker(), code_.get(), module.object_file()));
  LLVMOrcExecutorAddress address = 0;
  check("link the code", LLVMOrcLLJITLookup(linker(), &address, codegen::kEntryName));
  entry_ = std::bit_cast<codegen::Entry>(address);
}

std::string llvm_text(const loops::Program& program, int opt_level, Fault fault) {
  return Module(program, opt_level, fault).text();
}

int64_t vector_bytes() {
  static const int64_t bytes = [] {
    const std::string features = Message(LLVMGetHostCPUFeatures()).get();
    if (features.find("+avx512f") != std::string::npos) return 64;
    return features.find("+avx2") != std::string::npos ? 32 : 16;
  }();
  return bytes;
}

void on_fatal_llvm_error(void (*handler)(const char*)) { LLVMInstallFatalErrorHandler(handler); }

}  // namespace tgauge::cpu
