#include "simulator/instructions/parallel/collectives.h"

#include "simulator/errors.h"
#include "simulator/instructions/families.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };
enum class Vote : uint8_t { All, Any, Uniform, Ballot };

/// From a lane that takes no part. It is a NaN as an f32, so that its use shows.
constexpr Word kUndefined = 0x7fdead7f;

const Row& member_masks(const Warp& warp, const Instruction& instruction) {
  return warp[instruction.operands[instruction.operand_count - 1]];
}

Mask named_members(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Row& masks = member_masks(warp, instruction);
  Mask members = 0;
  for (const int lane : Lanes{lanes}) {
    if ((masks[lane] & lane_bit(lane)) == 0) {
      warp.block->focus(warp, lane, instruction);
      fail(Problem::Execution, "missing lanes: the thread isn't in its own member mask");
    }
    members |= masks[lane];
  }
  return members;
}

Mask gather_named(Warp& warp, const Instruction& instruction, Mask lanes) {
  return gather(warp, instruction, lanes, named_members(warp, instruction, lanes));
}

/// None if it is past the clamp.
std::optional<int> source_lane(Shuffle mode, int lane, Word b, Word c) {
  const int operand = static_cast<int>(b % kLanes);
  const int segment = static_cast<int>((c >> 8) % kLanes);
  const int bound = (lane & segment) | (static_cast<int>(c % kLanes) & ~segment);
  int source = (lane & segment) | (operand & ~segment);
  if (mode == Shuffle::Up) source = lane - operand;
  if (mode == Shuffle::Down) source = lane + operand;
  if (mode == Shuffle::Butterfly) source = lane ^ operand;
  if (mode == Shuffle::Up ? source < bound : source > bound) return std::nullopt;
  return source;
}

void shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
  lanes = gather_named(warp, instruction, lanes);
  const auto& operands = instruction.operands;
  const Row values = warp[operands[2]];
  for (const int lane : Lanes{lanes}) {
    const std::optional<int> found = source_lane(static_cast<Shuffle>(instruction.form->mode), lane,
                                                 warp[operands[3]][lane], warp[operands[4]][lane]);
    const int source = found.value_or(lane);
    const bool is_member = (member_masks(warp, instruction)[lane] & lane_bit(source)) != 0;
    if (is_member && (lanes & lane_bit(source)) == 0) {
      warp.block->focus(warp, lane, instruction);
      fail(Problem::Execution, "missing lanes: a shuffle reads lane {}, which isn't running",
           source);
    }
    warp[operands[0]][lane] = is_member ? values[source] : kUndefined;
    warp[operands[1]][lane] = found ? 1 : 0;
  }
}

void vote(Warp& warp, const Instruction& instruction, Mask lanes) {
  lanes = gather_named(warp, instruction, lanes);
  const Mask holds = warp.where(instruction.operands[1]);
  for (const int lane : Lanes{lanes}) {
    const Mask voters = lanes & member_masks(warp, instruction)[lane];
    const Mask ayes = holds & voters;
    Word& result = warp[instruction.operands[0]][lane];
    switch (static_cast<Vote>(instruction.form->mode)) {
      case Vote::All: result = ayes == voters ? 1 : 0; break;
      case Vote::Any: result = ayes != 0 ? 1 : 0; break;
      case Vote::Uniform: result = ayes == voters || ayes == 0 ? 1 : 0; break;
      case Vote::Ballot: result = ayes; break;
    }
  }
}

void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const int lane : Lanes{lanes}) warp[instruction.operands[0]][lane] = lanes;
}

void synchronise_warp(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Threads threads = warp.threads(gather_named(warp, instruction, lanes));
  Clocks& clocks = warp.block->clocks();
  if (threads.count != 0) clocks.acquire(threads, clocks.release(threads));
}

}  // namespace

Mask gather(Warp& warp, const Instruction& instruction, Mask lanes, Mask members) {
  const std::vector<Instruction>& code = warp.block->machine.module.code;
  const auto is_partner = [&](const Sleeper& sleeper) {
    return sleeper.reason == Wait::OtherLanes && (sleeper.path.lanes & members) != 0 &&
           code[sleeper.path.pc].form == instruction.form;
  };
  Mask arrived = lanes;
  for (const Sleeper& sleeper : warp.sleepers) {
    if (is_partner(sleeper)) arrived |= sleeper.path.lanes;
  }
  if ((members & warp.alive & ~arrived) != 0) {
    warp.sleep(lanes, Wait::OtherLanes);
    return 0;
  }
  for (const Sleeper& sleeper : warp.sleepers) {
    if (!is_partner(sleeper)) continue;
    if (sleeper.path.pc != warp.pc - 1 && instruction.run != synchronise_warp) {
      warp.block->focus(warp, *Lanes{lanes}, instruction);
      fail(Problem::Unsupported, "unsupported exchange with lanes that are at line {}",
           code[sleeper.path.pc].line);
    }
    warp.park({sleeper.path.pc + 1, sleeper.path.lanes});
  }
  std::erase_if(warp.sleepers, is_partner);
  return arrived;
}

void decode_collective(Opcode& opcode, Operation& operation) {
  if (opcode.is("shfl") && opcode.take("sync") && opcode.take("b32")) {
    operation = {shuffle, "d|,s,s,s,s"};
    operation.form.mode = opcode.require_one({"up", "down", "bfly", "idx"});
  } else if (opcode.is("vote") && opcode.take("sync")) {
    operation = {vote, "d,s,s"};
    operation.form.mode = opcode.require_one({"all", "any", "uni", "ballot"});
    opcode.take_type();
  } else if (opcode.is("activemask") && opcode.take("b32")) {
    operation = {active_mask, "d"};
  } else if (opcode.is("bar") && opcode.take("warp")) {
    opcode.require_one({"sync"});
    operation = {synchronise_warp, "s"};
  }
}

}  // namespace tgauge::gpu::sim
