#pragma once

#include "simulator/machine/machine.h"

namespace tgauge::gpu::sim {

using Places = std::array<char*, kLanes>;

/// The memory that the threads of a launch can reach.
class Spaces {
 public:
  Spaces(Machine& machine, const Function& kernel, const Launch& launch);

  /// Of each thread.
  size_t frame_bytes() const { return frame_bytes_; }
  void begin_block(Time start);

  /// What a generic address is in or near.
  Region& region(Address address, Access access) {
    Region* found = machine_.global.find(address);
    if (found != nullptr) return *found;
    const uint64_t slot = kSharedWindow.slot(address);
    if (slot >= shared_.size() || shared_[slot].base == 0) fail_stray(access, address);
    return shared_[slot];
  }

  /// The bytes at a generic address, after all checks.
  [[gnu::always_inline]] char* reach(Address address, size_t bytes, size_t alignment, Access access,
                                     Site site, char* frame) {
    if (kPrivateWindow.holds(address))
      return reach_private(address, bytes, alignment, access, frame);
    Region& found = region(address, access);
    const uint64_t offset = address - found.base;
    if ((address & (alignment - 1)) != 0) fail_misaligned(access, found.name, offset, alignment);
    // A compare-and-swap loop on a byte or a half takes in the rest of the word, whatever it is.
    if (kernel_.has_compare_and_swap && bytes <= 4 && access != Access::Write &&
        found.is_ragged_word(offset))
      return found.at(offset);
    return machine_.checker.touch(found, offset, bytes, access, site);
  }

  /// A shortcut for the plain accesses of a warp that are all aligned and inside one variable or
  /// allocation. If they aren't, it does nothing and says so.
  bool reach_together(Warp& warp, Mask lanes, const Row& addresses, size_t bytes, Access access,
                      Site& site, Places& places);

  /// Whether a generic address is among the kernel's parameters, which all threads see alike.
  bool is_argument(Address address) const {
    return kPrivateWindow.slot(address) - kernel_.first_private < arguments_.size();
  }

 private:
  char* reach_private(Address address, size_t bytes, size_t alignment, Access access, char* frame);

  Machine& machine_;
  const Function& kernel_;
  std::vector<std::string> arguments_;
  size_t frame_bytes_;
  /// By slot. Those that the kernel doesn't use have no base.
  std::vector<Region> shared_;
};

}  // namespace tgauge::gpu::sim
