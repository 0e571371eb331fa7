#pragma once

#include "simulator/machine/bulk_stores.h"
#include "simulator/machine/mbarriers.h"
#include "simulator/machine/spaces.h"

namespace tgauge::gpu::sim {

inline uint64_t volume(Dims dims) { return uint64_t{dims.x} * dims.y * dims.z; }

inline Dims position(uint64_t number, Dims dims) {
  return {static_cast<uint32_t>(number % dims.x), static_cast<uint32_t>(number / dims.x % dims.y),
          static_cast<uint32_t>(number / dims.x / dims.y)};
}

/// Runs the blocks of a launch, one after another, with a random warp taking each turn.
class Block {
 public:
  static constexpr uint32_t kBarriers = 16;

  Block(Machine& its_machine, const Function& kernel, const Launch& its_launch);

  void run(Dims its_index);

  Clocks& clocks() { return machine.checker.clocks; }
  /// In warp instructions since the launch began.
  uint64_t steps() const { return steps_; }

  /// Says who is to blame for the next error.
  void focus(const Warp& warp, int lane, const Instruction& instruction) {
    site = {warp.first_thread + lane, instruction.line};
  }

  /// Focuses on the lane, and gives the generic form of an address operand.
  Address address(const Warp& warp, int lane, const Instruction& instruction, size_t operand,
                  size_t nth_address = 0) {
    focus(warp, lane, instruction);
    const Space space = instruction.form->space;
    const Address address =
        warp[instruction.operands[operand]][lane] + instruction.offsets[nth_address];
    if (space == Space::Global && !kGlobalWindow.holds(address))
      fail_stray(instruction.form->access, address);
    return to_generic(space, address);
  }

  /// For the thread in focus.
  [[gnu::always_inline]] char* reach(Warp& warp, Address address, size_t bytes, size_t alignment,
                                     Access access) {
    char* frame = warp.storage.frames.data() + site.thread % kLanes * spaces.frame_bytes();
    return spaces.reach(address, bytes, alignment, access, site, frame);
  }

  /// With no count, the barrier is for the whole block.
  void arrive(Warp& warp, Mask lanes, uint32_t number, std::optional<uint32_t> count, bool waits);
  void wake(Wait reason, uint32_t barrier = 0);

  Machine& machine;
  const Launch& launch;
  Dims index;
  Site site;
  Spaces spaces;
  Mbarriers mbarriers;
  BulkStores stores;

 private:
  struct Barrier {
    uint32_t arrived = 0;
    Clock released;
  };

  void reset();
  Warp* pick();
  void take_turn(Warp& warp);
  void equip(Warp& warp);
  bool retry_polls();
  [[noreturn]] void fail_stalled();

  const Function& kernel_;
  uint32_t threads_;
  size_t rows_;
  std::vector<Warp> warps_;
  size_t live_warps_ = 0;
  std::array<Barrier, kBarriers> barriers_;
  uint64_t steps_ = 0;
  uint32_t idle_polls_ = 0;
};

}  // namespace tgauge::gpu::sim
