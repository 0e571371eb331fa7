#pragma once

#include <memory>

#include "simulator/device.h"

namespace tgauge::gpu {

/// The first GPU that the driver shows. Rejects a machine without one, and points to the simulator.
/// After a kernel's fault, nothing in this process can use the GPU again.
std::unique_ptr<Device> open_gpu();

}  // namespace tgauge::gpu
