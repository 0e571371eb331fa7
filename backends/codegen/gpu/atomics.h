#pragma once

#include "backends/codegen/expressions.h"

namespace tgauge::codegen {

/// An update of 32 or 64 bits that no other thread's can come between.
void emit_atomic_update(llvm::IRBuilderBase& ir, ExprEmitter& exprs, const loops::Store& store,
                        bool may_flush);

}  // namespace tgauge::codegen
