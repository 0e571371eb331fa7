#pragma once

#include "lowering/loops/program.h"

namespace tgauge::codegen {

struct MergedLoops {
  const loops::For* innermost;
  int64_t extent;
};

/// One long loop compiles faster than a nest. It can stand for `outer` and the loop that is its
/// whole body if a step of `outer` moves everything as far as all the steps of that one do.
MergedLoops merged_loops(const loops::Program& program, const loops::For& outer);

}  // namespace tgauge::codegen
