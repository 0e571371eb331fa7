#pragma once

#include <llvm-c/Types.h>

#include "lowering/loops/program.h"

namespace tgauge::codegen {

inline constexpr const char* kEntryName = "tgauge_run";

/// Takes the address of each storage, by id. Before it starts a kernel, it stores that kernel's
/// number, so that a fault can be traced.
using Entry = void (*)(void* const* storages, volatile int32_t* running_kernel);

/// Adds a function for each kernel to an empty module, and the `Entry` that calls them in order.
void emit_program(const loops::Program& program, LLVMModuleRef module);

}  // namespace tgauge::codegen
