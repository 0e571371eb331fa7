#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace llvm {
class BasicBlock;
class Function;
class IRBuilderBase;
class Module;
class Type;
class Value;
}  // namespace llvm

/// Functions, loops and branches in LLVM IR.
namespace tgauge::codegen {

/// One that returns nothing, with an empty first block. It takes pointers, and then i64s.
llvm::Function* add_function(llvm::Module& module, const std::string& name, size_t pointers,
                             size_t integers = 0);

/// Counts from `first` in steps of `step` while below `end`. The body runs at least once.
void emit_loop(llvm::IRBuilderBase& ir, llvm::Value* first, llvm::Value* end, int64_t step,
               const std::string& name, const std::function<void(llvm::Value* counter)>& body);

void emit_branch(llvm::IRBuilderBase& ir, llvm::Value* condition,
                 const std::function<void()>& body);

/// Stack space in the function that is being written, however often this place runs.
llvm::Value* add_stack_slot(llvm::IRBuilderBase& ir, llvm::Type* type, int64_t count = 1);

}  // namespace tgauge::codegen
