#pragma once

#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {

/// Runs all blocks one after another in a random order, or a sample of them if the options say so.
/// Stops and gives false if all blocks take more than `most_steps`. `draft` is the block's own.
bool run_in_order(const Job& job, Block& block, uint64_t most_steps, Draft* draft = nullptr);

}  // namespace tgauge::gpu::sim
