#pragma once

#include <string>

#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// All kernels, with what they need of libdevice. Throws a `RunError` if LLVM refuses them.
std::string ptx_text(const Module& module, int opt_level);

/// The module as the optimiser leaves it.
std::string llvm_text(const Module& module, int opt_level);

}  // namespace tgauge::gpu
