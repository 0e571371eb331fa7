#pragma once

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// Whether a step of `outer` moves everything as far as all the steps of `inner` do, which is its
/// whole body. One long loop can then stand for both, and compiles faster.
bool move_in_step(const Program& program, const For& outer, const For& inner);

struct MergedLoops {
  const For* innermost;
  int64_t extent;
};

/// As many plain loops as move in step, from `outer` inwards.
MergedLoops merged_loops(const Program& program, const For& outer);

}  // namespace tgauge::loops
