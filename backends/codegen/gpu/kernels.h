#pragma once

#include <llvm-c/Types.h>

#include "lowering/gpu/module.h"

namespace tgauge::codegen {

/// Adds a function for each kernel to an empty NVPTX module. The functions of libdevice that they
/// call are only declared.
void emit_kernels(const gpu::Module& source, LLVMModuleRef handle);

}  // namespace tgauge::codegen
