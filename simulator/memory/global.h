#pragma once

#include "simulator/memory/addresses.h"
#include "simulator/memory/region.h"
#include "simulator/ptx/module.h"

namespace tgauge::gpu::sim {

/// The allocations, and the global and constant variables of the module.
class GlobalMemory {
 public:
  Address allocate(size_t bytes, std::string_view name);
  void release(Address address);
  void load(const Module& module);

  /// What the address is in or near, or null.
  Region* find(Address address) {
    const uint64_t slot = kGlobalWindow.slot(address);
    if (slot - kFirstAllocationSlot < allocations_.size())
      return &allocations_[slot - kFirstAllocationSlot];
    return slot < variables_.size() ? &variables_[slot] : nullptr;
  }

 private:
  std::vector<Region> variables_;
  std::vector<Region> allocations_;
  size_t allocated_bytes_ = 0;
};

}  // namespace tgauge::gpu::sim
