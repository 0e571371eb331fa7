#include "simulator/memory/global.h"

#include <algorithm>

#include "simulator/errors.h"

namespace tgauge::gpu::sim {

/// The history of a byte takes up to 24 more.
constexpr size_t kCapacity = size_t{256} << 20;
constexpr size_t kMaxAllocations = size_t{1} << 19;

Address GlobalMemory::allocate(size_t bytes, std::string_view name) {
  bytes = std::max<size_t>(bytes, 1);
  if (bytes > kCapacity - allocated_bytes_ || allocations_.size() == kMaxAllocations)
    fail(Problem::Unsupported, "out of simulated memory for the {} bytes of {}", bytes, name);
  allocated_bytes_ += bytes;
  const Address base = kGlobalWindow.place(kFirstAllocationSlot + allocations_.size(), 256);
  allocations_.emplace_back(name, base, bytes);
  return base;
}

void GlobalMemory::release(Address address) {
  Region* region = find(address);
  if (region == nullptr || region->base != address || region->size() == 0 ||
      kGlobalWindow.slot(address) < kFirstAllocationSlot)
    fail(Problem::BadCall, "release of no allocation: address {}", address);
  allocated_bytes_ -= region->size();
  *region = Region("the freed " + region->name, address, 0);
}

void GlobalMemory::load(const Module& module) {
  variables_.clear();
  for (const Variable& variable : module.globals) {
    Region& region = variables_.emplace_back(variable.name, variable.address, variable.size);
    std::ranges::copy(variable.initial, region.at(0));
    for (Cell& cell : region.cells(0, variable.size)) cell.write.time = 1;
  }
}

}  // namespace tgauge::gpu::sim
