#include "backends/codegen/compilation.h"

#include <fmt/core.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>

#include "targets/run_error.h"

namespace tgauge::codegen {
namespace {

struct Level {
  /// As `opt -passes` takes them.
  const char* passes;
  bool unrolls;
  LLVMCodeGenOptLevel code_generation;
};

constexpr std::array<Level, kOptLevels> kLevels = {{
    {nullptr, false, LLVMCodeGenLevelNone},
    // A few scalar passes cost little. LLVM's own O1 takes nearly as long as its O2, mostly in the
    // optimising code generator.
    {"function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))", false,
     LLVMCodeGenLevelNone},
    {"default<O2>", false, LLVMCodeGenLevelDefault},
    {"default<O3>", true, LLVMCodeGenLevelAggressive},
}};

[[noreturn]] void fail(std::string_view step, std::string_view reason) {
  throw RunError(Verdict::CompileError, fmt::format("LLVM failed to {}: {}", step, reason));
}

/// For the calls that return true on failure, and a message through their argument.
template <class Call>
void check_call(std::string_view step, const Call& call) {
  char* text = nullptr;
  const bool failed = call(&text) != 0;
  const std::string message = taken(text);
  if (failed) fail(step, message);
}

}  // namespace

std::string taken(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message != nullptr ? message : "";
}

void check(std::string_view step, LLVMErrorRef error) {
  if (error != nullptr)
    fail(step, Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

Machine make_machine(const std::string& triple, const std::string& processor,
                     const std::string& features, int opt_level) {
  LLVMTargetRef target = nullptr;
  check_call("find the target",
             [&](char** text) { return LLVMGetTargetFromTriple(triple.c_str(), &target, text); });
  return Machine(LLVMCreateTargetMachine(target, triple.c_str(), processor.c_str(),
                                         features.c_str(), kLevels.at(opt_level).code_generation,
                                         LLVMRelocPIC, LLVMCodeModelSmall));
}

Compilation::Compilation(LLVMTargetMachineRef machine)
    : machine_(machine),
      context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext("tgauge", context_)) {}

// It delegates, so that the destructor runs if it throws.
Compilation::Compilation(LLVMTargetMachineRef machine, int opt_level,
                         const std::function<void(LLVMModuleRef)>& emit)
    : Compilation(machine) {
  LLVMSetTarget(module_, taken(LLVMGetTargetMachineTriple(machine)).c_str());
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine));
  LLVMSetModuleDataLayout(module_, layout.get());
  emit(module_);
  check_call("verify the module",
             [&](char** text) { return LLVMVerifyModule(module_, LLVMReturnStatusAction, text); });
  optimise(opt_level);
}

Compilation::~Compilation() {
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

std::string Compilation::text() const { return taken(LLVMPrintModuleToString(module_)); }

LLVMMemoryBufferRef Compilation::generate(LLVMCodeGenFileType type) const {
  LLVMMemoryBufferRef code = nullptr;
  check_call("generate code", [&](char** text) {
    return LLVMTargetMachineEmitToMemoryBuffer(machine_, module_, type, text, &code);
  });
  return code;
}

void Compilation::optimise(int opt_level) {
  const Level& level = kLevels.at(opt_level);
  if (level.passes == nullptr) return;
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  LLVMPassBuilderOptionsSetLoopUnrolling(options.get(), level.unrolls ? 1 : 0);
  LLVMPassBuilderOptionsSetLoopInterleaving(options.get(), level.unrolls ? 1 : 0);
  check("optimise", LLVMRunPasses(module_, level.passes, machine_, options.get()));
}

std::string bytes_of(LLVMMemoryBufferRef buffer) {
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

void on_fatal_llvm_error(void (*handler)(const char*)) { LLVMInstallFatalErrorHandler(handler); }

}  // namespace tgauge::codegen
