#pragma once

#include "lowering/gpu/mapping/writer.h"
#include "lowering/schedule/steps.h"

/// Reductions across the threads of a block.
namespace tgauge::gpu {

struct Reduction {
  /// The loops that are dealt out.
  loops::Nest band;
  /// The updates for which each thread keeps a total.
  std::vector<const loops::Store*> totals;

  int64_t most_shared_bytes() const;
};

std::variant<Reduction, loops::Refusal> plan_reduction(const loops::Program& program,
                                                       const loops::Site& site);

/// Totals are joined by shuffles within a warp, and through shared memory between warps.
Ops write_reduction(KernelWriter& writer, const Reduction& reduction);

}  // namespace tgauge::gpu
