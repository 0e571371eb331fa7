#pragma once

#include "lowering/gpu/mapping/marks.h"

/// Which loops a kernel deals out, and how the threads of a block share the rest.
namespace tgauge::gpu {

/// Whether the loop is or holds one that takes a whole block: for a mark, or for local buffers that
/// are too large for one thread's registers.
bool needs_block(const loops::Program& program, const Marks& marks, const loops::For& loop);

enum class Team : uint8_t { Blocks, Threads };

/// The longest perfect nest from `first` on whose iterations the team can share. It ends at a loop
/// that has something to itself.
loops::Nest band_from(const loops::Program& program, const Marks& marks, const loops::For& first,
                      loops::Nest outer, Team team);

/// What one block does for one iteration of `grid`, whose body is `block`. It has a barrier
/// wherever threads could otherwise meet.
Ops write_block(KernelWriter& writer, const Marks& marks, const loops::Nest& grid,
                std::span<const loops::Stmt> block);

}  // namespace tgauge::gpu
