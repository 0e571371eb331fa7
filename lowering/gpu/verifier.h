#pragma once

#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// Throws `InternalError` if a kernel is over a budget, or uses what it doesn't have.
void verify(const Module& module);

}  // namespace tgauge::gpu
