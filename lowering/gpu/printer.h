#pragma once

#include <string>

#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// The kernels and the plan, for people to read.
std::string to_string(const Module& module);

}  // namespace tgauge::gpu
