#include "simulator/memory/checker.h"

#include "simulator/errors.h"
#include "simulator/memory/addresses.h"

namespace tgauge::gpu::sim {
namespace {

std::string_view noun(Access access) {
  if (access == Access::Read) return "read";
  return access == Access::Write ? "write" : "atomic access";
}

std::string phrase(Access access, std::string_view name) {
  return fmt::format("{} {} {}", noun(access), access == Access::Read ? "of" : "to", name);
}

}  // namespace

void fail_out_of_bounds(Access access, std::string_view name, uint64_t offset, size_t bytes,
                        size_t size) {
  fail(Problem::Memory, "out-of-bounds {}: {} bytes at offset {} of {}", phrase(access, name),
       bytes, static_cast<int64_t>(offset), size);
}

void fail_misaligned(Access access, std::string_view name, uint64_t offset, size_t alignment) {
  fail(Problem::Memory, "misaligned {}: offset {} isn't aligned to {} bytes", phrase(access, name),
       static_cast<int64_t>(offset), alignment);
}

void fail_stray(Access access, Address address) {
  fail(Problem::Memory, "out-of-bounds {}: address {}", phrase(access, "no allocation"), address);
}

void Checker::initialise(Region& region, uint64_t offset, size_t bytes, Site site) const {
  if (!region.holds(offset, bytes)) return;
  for (Cell& cell : region.cells(offset, bytes)) {
    if (!region.remembers(cell.write))
      cell.write = {clocks.now(), site.thread, static_cast<uint32_t>(Access::Atomic), site.line};
  }
}

void Checker::fail_race(const Region& region, const Cell& cell, Stamp earlier, Stamp later) const {
  const uint64_t offset = region.offset_of(cell);
  const uint32_t line = earlier.line;
  if (earlier.time < streams.current_start()) {
    const Streams::Command& other = streams.command_at(earlier.time);
    fail(Problem::Memory,
         "stream race on {}: this {} of offset {} on stream {} isn't ordered with the {} by {} on "
         "stream {}",
         region.name, noun(later.access()), offset, static_cast<uint32_t>(streams.current().stream),
         noun(earlier.access()), other.description, static_cast<uint32_t>(other.stream));
  }
  const bool same_block = earlier.time >= clocks.block_start();
  if (same_block && clocks.is_queue(earlier.actor)) {
    fail(Problem::Memory, "premature {}: the bulk copy of line {} may still be {} offset {}",
         phrase(later.access(), region.name), line,
         earlier.access() == Access::Write ? "writing" : "reading", offset);
  }
  fail(Problem::Memory,
       "{} race on {}: this {}{} of offset {} isn't ordered with the {} by {} at line {}",
       kSharedWindow.holds(region.base) ? "shared" : "global", region.name,
       clocks.is_queue(later.actor) ? "bulk " : "", noun(later.access()), offset,
       noun(earlier.access()),
       same_block ? fmt::format("thread {}", uint32_t{earlier.actor}) : "another block", line);
}

void Checker::fail_unwritten(const Region& region, const Cell& cell) {
  fail(Problem::Memory, "uninitialised read of {}: nothing has written offset {}", region.name,
       region.offset_of(cell));
}

}  // namespace tgauge::gpu::sim
