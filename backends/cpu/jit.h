#pragma once

#include <memory>
#include <string>

#include "backends/codegen/module.h"

struct LLVMOrcOpaqueResourceTracker;

/// Compiles the loop IR for this machine. Levels go from 0 to 3.
namespace tgauge::cpu {

/// A program's machine code, which is freed with this object. Only one may exist at a time.
class Executable {
 public:
  /// Throws a `RunError` if LLVM refuses the program.
  Executable(const loops::Program& program, int opt_level, Fault fault = Fault::None);

  codegen::Entry entry() const { return entry_; }

 private:
  std::unique_ptr<LLVMOrcOpaqueResourceTracker, void (*)(LLVMOrcOpaqueResourceTracker*)> code_;
  codegen::Entry entry_ = nullptr;
};

/// The module as the optimiser leaves it. Level 0 leaves it as it was emitted.
std::string llvm_text(const loops::Program& program, int opt_level, Fault fault = Fault::None);

/// The width of this machine's widest vectors.
int64_t vector_bytes();

}  // namespace tgauge::cpu
