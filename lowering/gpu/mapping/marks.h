#pragma once

#include "lowering/gpu/mapping/mma.h"
#include "lowering/gpu/mapping/shuffle.h"
#include "lowering/gpu/streams.h"

namespace tgauge::gpu {

/// What the GPU steps have chosen for one kernel of loops. It points into those.
struct Marks {
  std::optional<int64_t> threads;
  size_t stream = kFirstKernelStream;
  /// The innermost loops that are dealt out to blocks.
  std::set<const loops::For*> blocks;
  std::map<const loops::For*, Reduction> reductions;
  std::map<const loops::For*, Product> products;
  std::map<const loops::For*, std::vector<Tile>> tiles;

  /// Whether a reduction or a product starts at this loop.
  bool is_collective(const loops::For& loop) const {
    return reductions.contains(&loop) || products.contains(&loop);
  }
};

/// Applies or refuses each GPU step, and gives the marks of each kernel. The program's kernels must
/// not change afterwards.
std::vector<Marks> apply_steps(loops::Program& program, const LoweringOptions& options);

}  // namespace tgauge::gpu
