#include "lowering/pipeline.h"

#include "ir/graph/rewriter.h"
#include "ir/graph/verifier.h"
#include "lowering/kernels/to_loops.h"
#include "lowering/loops/verifier.h"
#include "lowering/simplify/simplify.h"

namespace tgauge {

Lowered lower(const Graph& graph, const LoweringOptions& options) {
  verify(graph);

  // First, so that every later stage knows only the primitives.
  Graph primitives = without_composites(graph);
  verify(primitives);

  // After the expansions, which leave chains of views and trivial arithmetic behind.
  Graph simplified = simplify(primitives, options);
  verify(simplified);

  loops::Program program = to_loops(simplified, options);
  loops::verify(program);

  return {std::move(primitives), std::move(simplified), std::move(program)};
}

}  // namespace tgauge
