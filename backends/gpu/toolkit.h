#pragma once

#include <string>

namespace tgauge::gpu {

/// The bitcode of NVIDIA's mathematical functions. Rejects a machine that hasn't got it, and says
/// how to install it.
const std::string& libdevice();

}  // namespace tgauge::gpu
