#include "simulator/machine/block.h"

#include <algorithm>

#include "simulator/errors.h"

namespace tgauge::gpu::sim {

constexpr size_t kMaxStorageBytes = size_t{256} << 20;
constexpr uint32_t kFairTurn = 256;
/// How often threads may find a phase unfinished, with nothing else going on, before they are
/// taken to spin for ever.
constexpr uint32_t kMaxIdlePolls = 32;

Block::Block(Machine& its_machine, const Function& kernel, const Launch& its_launch)
    : machine(its_machine),
      launch(its_launch),
      spaces(machine, kernel, launch),
      mbarriers(*this),
      stores(*this),
      kernel_(kernel),
      threads_(volume(launch.block)),
      rows_(kernel.registers + (kernel.callees.empty() ? 0 : machine.module.function_registers)),
      warps_((threads_ + kLanes - 1) / kLanes) {
  if (warps_.size() * (rows_ * sizeof(Row) + kLanes * spaces.frame_bytes()) > kMaxStorageBytes)
    fail(Problem::Unsupported, "too many registers and local variables in {}", kernel.name);
}

void Block::run(Dims its_index) {
  index = its_index;
  reset();
  while (live_warps_ != 0) {
    mbarriers.land_due();
    if (Warp* warp = pick()) {
      take_turn(*warp);
    } else if (!mbarriers.land_next() && !retry_polls()) {
      fail_stalled();
    }
  }
  mbarriers.finish();
  stores.finish();
}

void Block::reset() {
  spaces.begin_block(clocks().begin_block(threads_));
  barriers_ = {};
  idle_polls_ = 0;
  live_warps_ = warps_.size();
  uint32_t first_thread = 0;
  for (Warp& warp : warps_) {
    warp.block = this;
    warp.first_thread = first_thread;
    warp.alive = low_bits(threads_ - first_thread);
    warp.carry = warp.polled = warp.turns = 0;
    warp.park({*kernel_.entry, warp.alive});
    first_thread += kLanes;
  }
}

Warp* Block::pick() {
  size_t number = machine.draw(warps_.size());
  for (size_t tried = 0; tried < warps_.size(); ++tried) {
    if (!warps_[number].parked.empty()) return &warps_[number];
    if (++number == warps_.size()) number = 0;
  }
  return nullptr;
}

void Block::take_turn(Warp& warp) {
  if (warp.storage.registers.empty()) equip(warp);
  const Instruction* code = machine.module.code.data();
  if (steps_ > machine.options.step_limit) {
    focus(warp, *Lanes{warp.parked[0].lanes}, code[warp.parked[0].pc]);
    fail(Problem::Unsupported, "too long a launch: over {} steps", machine.options.step_limit);
  }
  const uint64_t end = steps_ + (uint64_t{16} << machine.draw(7));
  bool fairly = ++warp.turns % kFairTurn == 0;
  for (; steps_ < end && !warp.parked.empty(); fairly = false) {
    warp.resume(fairly);
    do {
      const Instruction& instruction = code[warp.pc++];
      const Mask lanes =
          instruction.is_guarded ? warp.active & warp.where(instruction.guard) : warp.active;
      if (lanes != 0) instruction.run(warp, instruction, lanes);
    } while (++steps_ < end && warp.active != 0 && warp.pc < warp.limit);
    if (warp.active != 0) warp.park({warp.pc, warp.active});
  }
  if (warp.alive != 0) return;
  machine.spare_storage.push_back(std::move(warp.storage));
  warp.storage = {};
  --live_warps_;
}

void Block::equip(Warp& warp) {
  Storage& storage = warp.storage;
  if (!machine.spare_storage.empty()) {
    storage = std::move(machine.spare_storage.back());
    machine.spare_storage.pop_back();
  }
  storage.registers.resize(std::max(storage.registers.size(), rows_));
  storage.frames.resize(std::max(storage.frames.size(), kLanes * spaces.frame_bytes() + 1));
  warp.banks = {storage.registers.data(), storage.registers.data() + kernel_.registers,
                machine.module.constants.data()};
}

void Block::arrive(Warp& warp, Mask lanes, uint32_t number, std::optional<uint32_t> count,
                   bool waits) {
  Barrier& barrier = barriers_[number];
  const uint32_t expected = count.value_or(threads_);
  if (count) barrier.released = join(barrier.released, clocks().release(warp.threads(lanes)));
  if (waits) warp.sleep(lanes, Wait::Barrier, number);
  barrier.arrived += std::popcount(lanes);
  // A count is of whole warps, however few threads the last one has.
  if (count && (lanes & 1) != 0)
    barrier.arrived += kLanes - std::min<uint32_t>(kLanes, threads_ - warp.first_thread);
  if (barrier.arrived < expected) return;

  if (!barrier.released) clocks().synchronise_block();
  for (const Warp& other : warps_) {
    for (const Sleeper& sleeper : other.sleepers) {
      if (!barrier.released || sleeper.reason != Wait::Barrier || sleeper.barrier != number)
        continue;
      clocks().acquire(other.threads(sleeper.path.lanes), barrier.released);
    }
  }
  barrier = {};
  wake(Wait::Barrier, number);
}

void Block::wake(Wait reason, uint32_t barrier) {
  idle_polls_ = 0;
  for (Warp& warp : warps_) warp.wake(reason, barrier);
}

bool Block::retry_polls() {
  if (++idle_polls_ > kMaxIdlePolls) return false;
  bool any = false;
  for (Warp& warp : warps_) any |= warp.wake(Wait::Phase);
  return any;
}

void Block::fail_stalled() {
  // Threads at a barrier are mostly waiting for those that are stuck in another way.
  const Sleeper* culprit = nullptr;
  uint32_t exited = threads_;
  for (const Warp& warp : warps_) {
    exited -= std::popcount(warp.alive);
    for (const Sleeper& sleeper : warp.sleepers) {
      if (culprit != nullptr && culprit->reason >= sleeper.reason) continue;
      culprit = &sleeper;
      focus(warp, *Lanes{sleeper.path.lanes}, machine.module.code[sleeper.path.pc]);
    }
  }
  if (culprit == nullptr || culprit->reason == Wait::Phase)
    fail(Problem::Execution, "deadlock: {}", mbarriers.describe_awaited());
  if (culprit->reason == Wait::OtherLanes)
    fail(Problem::Execution, "missing lanes: some that this instruction needs wait elsewhere");
  const uint32_t arrived = barriers_[culprit->barrier].arrived;
  if (exited != 0) {
    fail(Problem::Execution, "divergent barrier: {} threads wait for {} that have exited", arrived,
         exited);
  }
  fail(Problem::Execution, "divergent barrier: {} threads wait here, and no more will come",
       arrived);
}

}  // namespace tgauge::gpu::sim
