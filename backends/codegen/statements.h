#pragma once

#include "backends/codegen/expressions.h"

namespace tgauge::codegen {

/// The global that holds the `ParallelFor` of module.h. It exists only if a loop needs it.
inline constexpr const char* kParallelForName = "parallel_for";

/// Writes a kernel's body where `ir` stands. `scope` has a pointer for each storage that isn't
/// local.
void emit_block(const loops::Program& program, const loops::Block& block, Scope scope,
                llvm::IRBuilderBase& ir, Fault fault);

}  // namespace tgauge::codegen
