#pragma once

#include "simulator/memory/clocks.h"
#include "simulator/memory/region.h"
#include "simulator/memory/streams.h"

namespace tgauge::gpu::sim {

[[noreturn]] void fail_out_of_bounds(Access access, std::string_view name, uint64_t offset,
                                     size_t bytes, size_t size);
[[noreturn]] void fail_misaligned(Access access, std::string_view name, uint64_t offset,
                                  size_t alignment);
[[noreturn]] void fail_stray(Access access, Address address);

/// Checks each access to a region against the earlier ones. It asks whether they are ordered, not
/// whether they collided, so the verdict doesn't depend on the schedule.
class Checker {
 public:
  /// A copy counts as a block of one thread.
  void begin_command(Stream stream, std::string description) {
    streams.begin(stream, clocks.begin_block(1), std::move(description));
  }

  char* touch(Region& region, uint64_t offset, size_t bytes, Access access, Site site) {
    return touch_as(site.thread, region, offset, bytes, access, site);
  }

  /// The access starts at `site`, and lasts until `actor` has been waited for.
  [[gnu::always_inline]] char* touch_as(uint32_t actor, Region& region, uint64_t offset,
                                        size_t bytes, Access access, Site site) {
    if (!region.holds(offset, bytes))
      fail_out_of_bounds(access, region.name, offset, bytes, region.size());
    const Stamp stamp{clocks.now(), actor, static_cast<uint32_t>(access), site.line};
    for (Cell& cell : region.cells(offset, bytes)) {
      if (access == Access::Read && is_widely_read(cell, site.thread)) continue;
      check(region, cell, cell.write, stamp, site.thread);
      check(region, cell, cell.latest, stamp, site.thread);
      check(region, cell, cell.rival, stamp, site.thread);
      if (access == Access::Write) {
        cell = {stamp};
      } else {
        if (!region.remembers(cell.write)) fail_unwritten(region, cell);
        if (displaces_rival(region, cell, site.thread)) cell.rival = cell.latest;
        cell.latest = stamp;
      }
    }
    return region.at(offset);
  }

  /// Lets an atomic store, which reads nothing, be the first access to some bytes.
  void initialise(Region& region, uint64_t offset, size_t bytes, Site site) const;

  Streams streams;
  Clocks clocks;

 private:
  [[gnu::always_inline]] bool precedes(const Region& region, Stamp stamp, uint32_t thread) const {
    if (stamp.time < streams.settled() || !region.remembers(stamp)) return true;
    if (stamp.time >= streams.current_start()) return clocks.precedes(stamp, thread);
    return streams.command_at(stamp.time).precedes_current;
  }

  [[gnu::always_inline]] void check(const Region& region, const Cell& cell, Stamp earlier,
                                    Stamp later, uint32_t thread) const {
    if (conflict(earlier.access(), later.access()) && !precedes(region, earlier, thread))
      fail_race(region, cell, earlier, later);
  }

  /// Whether one more read would tell nothing new: the write is before all threads, and since the
  /// last synchronisation two have read it, from two warps or else from that of `thread`.
  bool is_widely_read(const Cell& cell, uint32_t thread) const {
    const uint32_t warp = cell.latest.actor / 32U;
    return cell.rival.time == clocks.now() && cell.rival.access() == Access::Read &&
           cell.latest.access() == Access::Read && cell.rival.actor != cell.latest.actor &&
           (cell.rival.actor / 32U != warp || thread / 32 == warp) &&
           (cell.write.time < streams.settled() || clocks.precedes_block(cell.write));
  }

  /// Keeps the access that the fewest kinds of synchronisation would order.
  [[gnu::always_inline]] bool displaces_rival(const Region& region, const Cell& cell,
                                              uint32_t thread) const {
    const bool rival_is_near =
        cell.rival.time >= clocks.block_start() && !clocks.is_queue(cell.rival.actor) &&
        (cell.rival.actor / 32 == thread / 32 || clocks.is_queue(cell.latest.actor));
    return (rival_is_near || precedes(region, cell.rival, thread)) &&
           !precedes(region, cell.latest, thread);
  }

  [[noreturn]] void fail_race(const Region& region, const Cell& cell, Stamp earlier,
                              Stamp later) const;
  [[noreturn]] static void fail_unwritten(const Region& region, const Cell& cell);
};

}  // namespace tgauge::gpu::sim
