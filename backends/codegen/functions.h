#pragma once

#include <span>

#include "lowering/loops/expr.h"

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

/// The operations that are no instruction. Each takes scalars or vectors.
namespace tgauge::codegen {

/// A function of the C library, or of libdevice, on f32 or f64.
llvm::Value* emit_function(llvm::IRBuilderBase& ir, loops::Opcode opcode,
                           std::span<llvm::Value* const> arguments);

/// On i64, with the exponent read as unsigned.
llvm::Value* emit_integer_power(llvm::IRBuilderBase& ir, llvm::Value* base, llvm::Value* exponent);

}  // namespace tgauge::codegen
