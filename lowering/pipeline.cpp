#include "lowering/pipeline.h"

#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/naming.h"
#include "ir/graph/verifier.h"
#include "lowering/bufferise/bufferise.h"
#include "lowering/gpu/accuracy.h"
#include "lowering/gpu/outline.h"
#include "lowering/gpu/verifier.h"
#include "lowering/gradients/backward.h"
#include "lowering/layout/to_loops.h"
#include "lowering/loops/conditions.h"
#include "lowering/loops/verifier.h"
#include "lowering/routines/copies.h"
#include "lowering/schedule/apply.h"
#include "lowering/simplify/simplify.h"

namespace tgauge {

Graph lower_graph(const Graph& graph, const LoweringOptions& options) {
  verify(graph);
  refuse_narrow_dtypes(graph);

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
  if (options.last < Stage::Gradients || gradient_node(simplified) == nullptr) return simplified;

  // After the merging, which would store all that is meant to be computed again.
  Graph with_backward = simplify(differentiated(simplified, options), options, EqualNodes::Keep);
  verify(with_backward);
  return with_backward;
}

loops::Program lower(const Graph& graph, const LoweringOptions& options) {
  invariant(options.last >= Stage::Loops, "a stage before the loops has no program");

  for (const Step& step : options.steps) {
    if (!is_taken_by(step.kind, options.machine()))
      options.note(loops::part_of(step.kind), step,
                   options.is_for_gpu() ? "it is for the CPU" : "it is for a GPU");
  }
  const Graph primitives = lower_graph(graph, options);
  if (options.is_for_gpu()) gpu::check_accuracy(primitives, options.contract);

  // Layouts are chosen as the loops are written, since they decide which nodes need any.
  loops::Program program = to_loops(primitives, options);
  loops::verify(program);

  // A loop becomes a vector only once it has its last place in the nest. Promotion comes after
  // that, so that its copies can be vectors too.
  for (const Stage stage : {Stage::Scheduled, Stage::Vectorised, Stage::Promoted}) {
    if (stage == Stage::Promoted && options.last >= stage) loops::fold_copies(program, options);
    if (loops::apply_steps(program, stage, options)) loops::verify(program);
  }

  // Last, since all the others rely on each storage holding one value.
  program = loops::bufferised(std::move(program), options);
  // A GPU's mapping still needs to see every loop.
  if (options.last >= Stage::Bufferised && !options.is_for_gpu()) loops::hoist_conditions(program);
  loops::verify(program);
  return program;
}

gpu::Module lower_for_gpu(const Graph& graph, const LoweringOptions& options) {
  loops::Program program = lower(graph, options);
  gpu::widen_functions(program, options.contract);

  // After bufferisation, since barriers and streams must know which values share a storage.
  gpu::Module module = gpu::outlined(std::move(program), options);
  gpu::verify(module);
  return module;
}

std::vector<Part> optional_parts(Fault fault, Processor processor) {
  std::vector<Part> parts = graph_parts(fault);
  const auto add_steps = [&](bool of_gpu_stage) {
    for (const StepForm& form : step_forms()) {
      const Part part = loops::part_of(form.kind);
      if (is_taken_by(form.kind, processor) && (part.stage == Stage::Gpu) == of_gpu_stage)
        parts.push_back(part);
    }
  };
  parts.insert(parts.end(), {kDifferentiation, kViews});
  add_steps(false);
  parts.insert(parts.end(), {loops::kInPlace, loops::kReuse});
  if (processor == Processor::Gpu) parts.push_back(gpu::kOutlining);
  add_steps(true);
  return parts;
}

}  // namespace tgauge
