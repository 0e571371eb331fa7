#pragma once

#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// The parts of the hardware that the kernels use, by which a campaign's reach is counted.
std::set<std::string> features_of(const Module& module);

}  // namespace tgauge::gpu
