#include "simulator/machine/spaces.h"

#include "simulator/errors.h"

namespace tgauge::gpu::sim {
namespace {

template <Access How>
void touch_lanes(Checker& checker, Region& region, uint32_t first_thread, Mask lanes,
                 const Row& addresses, size_t bytes, Site& site) {
  const uint32_t line = site.line;
  for (const int lane : Lanes{lanes}) {
    const uint32_t thread = site.thread = first_thread + lane;
    checker.touch_as(thread, region, addresses[lane] - region.base, bytes, How, {thread, line});
  }
}

}  // namespace

Spaces::Spaces(Machine& machine, const Function& kernel, const Launch& launch)
    : machine_(machine),
      kernel_(kernel),
      arguments_(launch.arguments),
      frame_bytes_(kernel.frame_bytes +
                   (kernel.callees.empty() ? 0 : machine.module.function_frame_bytes)),
      shared_(machine.module.shared.size()) {
  for (const uint32_t slot : kernel.shared_slots) {
    const Variable& variable = machine.module.shared[slot];
    shared_[slot] =
        Region(variable.name, variable.address,
               slot == Module::kDynamicSlot ? launch.dynamic_shared_bytes : variable.size);
  }
}

void Spaces::begin_block(Time start) {
  for (const uint32_t slot : kernel_.shared_slots) shared_[slot].forget_before(start);
}

bool Spaces::reach_together(Warp& warp, Mask lanes, const Row& addresses, size_t bytes,
                            Access access, Site& site, Places& places) {
  const Address first = addresses[*Lanes{lanes}];
  site.thread = warp.first_thread + *Lanes{lanes};
  if (kPrivateWindow.holds(first)) {
    for (const int lane : Lanes{lanes}) {
      if (addresses[lane] != first) return false;
    }
    char* place = reach_private(first, bytes, bytes, access, warp.storage.frames.data());
    const size_t stride = is_argument(first) ? 0 : frame_bytes_;
    for (const int lane : Lanes{lanes}) places[lane] = place + lane * stride;
    return true;
  }
  if (kernel_.has_compare_and_swap) return false;
  Region& found = region(first, access);
  for (const int lane : Lanes{lanes}) {
    const uint64_t offset = addresses[lane] - found.base;
    if ((addresses[lane] & (bytes - 1)) != 0 || !found.holds(offset, bytes)) return false;
    places[lane] = found.at(offset);
  }
  if (access == Access::Read) {
    touch_lanes<Access::Read>(machine_.checker, found, warp.first_thread, lanes, addresses, bytes,
                              site);
  } else {
    touch_lanes<Access::Write>(machine_.checker, found, warp.first_thread, lanes, addresses, bytes,
                               site);
  }
  return true;
}

char* Spaces::reach_private(Address address, size_t bytes, size_t alignment, Access access,
                            char* frame) {
  const uint64_t slot = kPrivateWindow.slot(address);
  if (slot >= machine_.module.privates.size()) fail_stray(access, address);
  const Variable& variable = machine_.module.privates[slot];
  const bool in_function = variable.home == Variable::Home::FunctionFrame;
  if (in_function ? kernel_.callees.empty()
                  : slot < kernel_.first_private || slot >= kernel_.end_private)
    fail_stray(access, address);
  const uint64_t offset = address - variable.address;
  if (offset > variable.size || bytes > variable.size - offset)
    fail_out_of_bounds(access, variable.name, offset, bytes, variable.size);
  if ((address & (alignment - 1)) != 0) fail_misaligned(access, variable.name, offset, alignment);
  if (variable.home != Variable::Home::Arguments)
    return frame + (in_function ? kernel_.frame_bytes : 0) + variable.offset + offset;
  if (access != Access::Read) fail(Problem::Memory, "write to the parameter {}", variable.name);
  return &arguments_[variable.offset][offset];
}

}  // namespace tgauge::gpu::sim
