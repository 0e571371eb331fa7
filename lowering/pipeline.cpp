#include "lowering/pipeline.h"

#include "ir/base/error.h"
#include "ir/graph/naming.h"
#include "ir/graph/verifier.h"
#include "lowering/bufferise/bufferise.h"
#include "lowering/layout/to_loops.h"
#include "lowering/loops/verifier.h"
#include "lowering/schedule/apply.h"
#include "lowering/simplify/simplify.h"

namespace tgauge {

Graph lower_graph(const Graph& graph, const LoweringOptions& options) {
  verify(graph);

  // First, while a group is still three or four whole nodes.
  Graph quantised = fuse_quantised_groups(graph, options);
  verify(quantised);
  if (options.last < Stage::Primitives) return quantised;

  // From here on, every stage knows only the primitives.
  const Graph primitives = named_primitives(quantised);
  verify(primitives);

  // After the expansions, which leave chains of views and trivial arithmetic behind.
  Graph simplified = simplify(primitives, options);
  verify(simplified);
  return simplified;
}

loops::Program lower(const Graph& graph, const LoweringOptions& options) {
  invariant(options.last >= Stage::Loops, "a stage before the loops has no program");

  // Layouts are chosen as the loops are written, since they decide which nodes need any.
  loops::Program program = to_loops(lower_graph(graph, options), options);
  loops::verify(program);

  // A loop becomes a vector only once it has its last place in the nest. Promotion comes after
  // that, so that its copies can be vectors too.
  for (const Stage stage : {Stage::Scheduled, Stage::Vectorised, Stage::Promoted}) {
    if (loops::apply_steps(program, stage, options)) loops::verify(program);
  }

  // Last, since all the others rely on each storage holding one value.
  program = loops::bufferised(std::move(program), options);
  loops::verify(program);
  return program;
}

std::vector<Part> optional_parts(Fault fault) {
  std::vector<Part> parts = graph_parts(fault);
  parts.push_back(kViews);
  for (const StepForm& form : step_forms()) parts.push_back(loops::part_of(form.kind));
  parts.insert(parts.end(), {loops::kInPlace, loops::kReuse});
  return parts;
}

}  // namespace tgauge
