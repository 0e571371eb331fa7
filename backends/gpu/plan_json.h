#pragma once

#include <string>

#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// All that a host needs to run the module's PTX. docs/gpu.md describes it.
std::string plan_json(const Module& module);

}  // namespace tgauge::gpu
