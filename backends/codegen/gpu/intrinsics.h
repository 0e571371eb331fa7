#pragma once

#include "backends/codegen/expressions.h"
#include "lowering/gpu/module.h"

namespace tgauge::codegen {

/// Such as "tid.x", as an i64.
llvm::Value* special_register(llvm::IRBuilderBase& ir, std::string_view name);

/// `first_map` is the number of the kernel's first parameter that is a tensor map.
void emit_instruction(llvm::IRBuilderBase& ir, ExprEmitter& exprs,
                      const gpu::Instruction& instruction, size_t first_map);

}  // namespace tgauge::codegen
