#pragma once

#include "lowering/faults.h"
#include "lowering/gpu/module.h"

namespace tgauge::gpu {

/// Copies have a stream to themselves, so that they overlap with kernels.
inline constexpr size_t kCopyStream = 0;
inline constexpr size_t kFirstKernelStream = 1;
inline constexpr size_t kLastKernelStream = 4;

/// Uploads each storage before its first use, launches the kernels and downloads the outputs. A
/// command waits for those of other streams that it conflicts with.
std::vector<HostCommand> plan_for(const Module& module, Fault fault);

}  // namespace tgauge::gpu
