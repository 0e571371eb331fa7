#include "simulator/instructions/families.h"
#include "simulator/machine/block.h"

// The `mbarrier` instructions. The state that an arrival gives is the number of its phase.
namespace tgauge::gpu::sim {
namespace {

uint32_t operand(const Warp& warp, const Instruction& instruction, size_t index, int lane) {
  return warp[instruction.operands[index]][lane];
}

void initialise(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  for (const int lane : Lanes{lanes}) {
    block.mbarriers.initialise(block.address(warp, lane, instruction, 0),
                               operand(warp, instruction, 1, lane));
  }
}

void invalidate(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  for (const int lane : Lanes{lanes})
    block.mbarriers.invalidate(block.address(warp, lane, instruction, 0));
}

void expect_bytes(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  for (const int lane : Lanes{lanes}) {
    Mbarrier& barrier = block.mbarriers.at(block.address(warp, lane, instruction, 0));
    block.mbarriers.expect_bytes(barrier, operand(warp, instruction, 1, lane));
  }
}

template <bool ExpectsBytes>
void arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  for (const int lane : Lanes{lanes}) {
    Mbarrier& barrier = block.mbarriers.at(block.address(warp, lane, instruction, 1));
    const uint32_t number =
        instruction.operand_count == 3 ? operand(warp, instruction, 2, lane) : 1;
    warp[instruction.operands[0]][lane] = barrier.phase;
    if (ExpectsBytes) block.mbarriers.expect_bytes(barrier, number);
    block.mbarriers.arrive(barrier, ExpectsBytes ? 1 : number);
  }
}

/// A lane hears "not yet" once, so that code which doesn't ask again is caught. The second time it
/// sleeps, so that a spin costs nothing and a deadlock is plain to see.
void poll(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  Mask sleepers = 0;
  Mask seers = 0;
  const Mbarrier* seen = nullptr;
  const auto acquire = [&] {
    if (seers != 0) block.clocks().acquire(warp.threads(seers), seen->completed);
    seers = 0;
  };
  for (const int lane : Lanes{lanes}) {
    Mbarrier& barrier = block.mbarriers.at(block.address(warp, lane, instruction, 1));
    const bool is_over = (barrier.phase ^ operand(warp, instruction, 2, lane)) % 2 != 0;
    if (is_over) {
      if (seen != &barrier) acquire();
      seen = &barrier;
      seers |= lane_bit(lane);
      barrier.phases_seen = barrier.phase;
      warp.polled &= ~lane_bit(lane);
    } else {
      warp.polled ^= lane_bit(lane);
      if ((warp.polled & lane_bit(lane)) == 0) {
        sleepers |= lane_bit(lane);
        block.mbarriers.note_awaited(barrier);
        continue;
      }
    }
    warp[instruction.operands[0]][lane] = is_over ? 1 : 0;
  }
  acquire();
  if (sleepers != 0) warp.sleep(sleepers, Wait::Phase);
}

}  // namespace

void decode_mbarrier(Opcode& opcode, Operation& operation) {
  if (!opcode.is("mbarrier")) return;
  const bool needs_sm90 = opcode.has("expect_tx") || opcode.has("try_wait");
  if (opcode.take("init")) {
    operation = {initialise, "a,s"};
  } else if (opcode.take("inval")) {
    operation = {invalidate, "a"};
  } else if (opcode.take("arrive")) {
    operation = opcode.take("expect_tx") ? Operation{arrive<true>, "d,a,s"}
                                         : Operation{arrive<false>, "d,a?,s"};
  } else if (opcode.take("expect_tx")) {
    operation = {expect_bytes, "a,s"};
  } else {
    opcode.require_one({"try_wait", "test_wait"});
    opcode.take("parity");
    operation = {poll, "d,a,s?,s"};
  }
  if (needs_sm90) operation.architecture = 90;
  operation.form.space = opcode.take_space();
  opcode.take_scope();
  opcode.ignore({"b64", "release", "acquire", "relaxed"});
}

}  // namespace tgauge::gpu::sim
