#include "simulator/errors.h"
#include "simulator/instructions/families.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

void check_aligned(const Warp& warp) {
  for (const Sleeper& sleeper : warp.sleepers) {
    if (sleeper.reason != Wait::Barrier || sleeper.path.pc == warp.pc - 1) continue;
    fail(Problem::Execution, "divergent barrier: lanes of the same warp wait at line {}",
         warp.block->machine.module.code[sleeper.path.pc].line);
  }
}

template <bool Waits, bool IsAligned>
void arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
  const int lane = *Lanes{lanes};
  warp.block->focus(warp, lane, instruction);
  const auto number = static_cast<uint32_t>(warp[instruction.operands[0]][lane]);
  if (number >= Block::kBarriers) fail(Problem::Execution, "illegal barrier number {}", number);
  std::optional<uint32_t> count;
  if (instruction.operand_count == 2) {
    count = warp[instruction.operands[1]][lane];
    if (*count == 0 || *count % kLanes != 0)
      fail(Problem::Execution, "illegal barrier count {}", *count);
  }
  if (IsAligned) check_aligned(warp);
  warp.block->arrive(warp, lanes, number, count, Waits);
}

template <void (Clocks::*Fence)(uint32_t)>
void fence(Warp& warp, const Instruction&, Mask lanes) {
  for (const int lane : Lanes{lanes}) (warp.block->clocks().*Fence)(warp.first_thread + lane);
}

/// It is for other blocks of a cluster, and there are none.
void fence_mbarrier_init(Warp&, const Instruction&, Mask) {}

void decode_fence(Opcode& opcode, Operation& operation) {
  if (opcode.take("proxy")) {
    opcode.require_one({"async"});
    opcode.take_space();
    operation = {.run = fence<&Clocks::fence_proxy>, .architecture = 90};
    return;
  }
  if (opcode.take("mbarrier_init")) {
    operation = {.run = fence_mbarrier_init, .architecture = 90};
  } else {
    operation.run = fence<&Clocks::fence>;
  }
  opcode.take_scope();
  opcode.ignore({"gl", "sc", "acq_rel", "acquire", "release"});
}

}  // namespace

void decode_barrier(Opcode& opcode, Operation& operation) {
  if (opcode.is("fence") || opcode.is("membar")) return decode_fence(opcode, operation);
  if (!opcode.is("bar") && !opcode.is("barrier")) return;
  opcode.take("cta");
  const bool is_aligned = opcode.is("bar") || opcode.take("aligned");
  if (opcode.require_one({"sync", "arrive"}) == 0) {
    operation = {is_aligned ? arrive<true, true> : arrive<true, false>, "s?,s"};
  } else {
    operation = {arrive<false, false>, "s,s"};
  }
}

}  // namespace tgauge::gpu::sim
