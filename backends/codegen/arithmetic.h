#pragma once

#include <span>

#include "lowering/loops/expr.h"

namespace llvm {
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

/// The operations of the loop IR, in LLVM IR.
namespace tgauge::codegen {

/// A boolean is an i1. A half is the i16 of its bits, and is widened to f32 for each operation.
llvm::Type* register_type(llvm::IRBuilderBase& ir, DType dtype);

llvm::Value* emit_real(llvm::IRBuilderBase& ir, DType dtype, double value);

/// An operation on operands of the dtype `from`. They are all scalars, or all vectors.
llvm::Value* emit_apply(llvm::IRBuilderBase& ir, loops::Opcode opcode, DType from, DType to,
                        std::span<llvm::Value* const> operands, bool may_fuse_multiply_add);

}  // namespace tgauge::codegen
