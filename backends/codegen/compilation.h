#pragma once

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#include <functional>
#include <memory>
#include <string>

/// Taking a module through LLVM, for any machine. Failures are `RunError`s. LLVM's C interface does
/// nearly all that is needed, and compiles many times faster.
namespace tgauge::codegen {

template <class Handle, auto Dispose>
struct Disposer {
  void operator()(Handle handle) const { Dispose(handle); }
};

template <class Handle, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Disposer<Handle, Dispose>>;

using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

inline constexpr int kOptLevels = 4;
/// Those below it use the fast code generator.
inline constexpr int kFirstOptimisingLevel = 2;

/// Takes over a string that LLVM has made.
std::string taken(char* message);
/// `step` completes "LLVM failed to".
void check(std::string_view step, LLVMErrorRef error);

/// The triple's target must have been initialised.
Machine make_machine(const std::string& triple, const std::string& processor,
                     const std::string& features, int opt_level);

/// One module. It has its own context, since a context never frees a constant.
class Compilation {
 public:
  /// `emit` fills the module, which is then verified and optimised.
  Compilation(LLVMTargetMachineRef machine, int opt_level,
              const std::function<void(LLVMModuleRef)>& emit);
  ~Compilation();
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  LLVMModuleRef module() const { return module_; }
  std::string text() const;
  /// The caller owns it.
  LLVMMemoryBufferRef generate(LLVMCodeGenFileType type) const;

 private:
  explicit Compilation(LLVMTargetMachineRef machine);
  void optimise(int opt_level);

  LLVMTargetMachineRef machine_;
  LLVMContextRef context_;
  LLVMModuleRef module_;
};

/// Takes over the buffer.
std::string bytes_of(LLVMMemoryBufferRef buffer);

/// `handler` must end the process.
void on_fatal_llvm_error(void (*handler)(const char* reason));

}  // namespace tgauge::codegen
