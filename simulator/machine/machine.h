#pragma once

#include "simulator/machine/warp.h"
#include "simulator/memory/checker.h"
#include "simulator/memory/global.h"
#include "simulator/simulator.h"

namespace tgauge::gpu::sim {

/// All that lasts from one command to the next.
struct Machine {
  explicit Machine(const SimulatorOptions& chosen) : options(chosen), random_state(chosen.seed) {}

  /// Below the limit, by SplitMix64.
  uint64_t draw(uint64_t limit) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return (bits ^ (bits >> 31)) % limit;
  }

  SimulatorOptions options;
  uint64_t random_state;
  Module module;
  GlobalMemory global;
  Checker checker;
  /// From warps that have ended. It isn't wiped: what it holds is as good an undefined value as
  /// any.
  std::vector<Storage> spare_storage;
};

/// Checks the launch and runs all its blocks.
void run_launch(Machine& machine, const Launch& launch, Stream stream);

}  // namespace tgauge::gpu::sim
