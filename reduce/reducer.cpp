#include "reduce/reducer.h"

#include "reduce/programs.h"
#include "reduce/steps/steps.h"

namespace tgauge {
namespace reduction {
namespace {

struct Step {
  void (*run)(Search&);
  /// It leaves every remaining node's operands as they were, which is all that an opaque node is
  /// known to be legal on.
  bool only_removes = false;
};

// Steps that remove the most come first, and make the checks of the later ones cheap. Attributes go
// while there is still enough data to show the failure without them.
constexpr auto kSteps = std::to_array<Step>({
    {focus_on_wrong_output, true},
    {simplify_schedule, true},
    {cut_nodes, true},
    {drop_outputs, true},
    {bypass_nodes},
    {shrink_loop_programs},
    {drop_operands},
    {free_constants},
    {swap_ops},
    {simplify_attrs},
    {shrink_dims},
    {drop_unit_axes},
    {simplify_dtypes},
    {order_operands},
    {simplify_values},
});

}  // namespace

void run_to_fixed_point(Search& search) {
  for (int64_t before = -1; before != search.improvements();) {
    before = search.improvements();
    for (const auto& [run, only_removes] : kSteps) {
      if (!only_removes && (search.options().nodes_only || has_opaque_nodes(search.graph())))
        continue;
      run(search);
      search.settle();
    }
  }
}

}  // namespace reduction

Reduction reduce(Case failing, const ReduceOptions& options) {
  if (failing.torch != nullptr) return reduction::reduce_program(std::move(failing), options);
  reduction::Search search(std::move(failing), options);
  try {
    if (!options.nodes_only) reduction::shrink_model(search);
    if (search.best().is_traced && !options.nodes_only) return {search.best(), search.checks()};
    reduction::shrink_forward_part(search);
    do {
      reduction::run_to_fixed_point(search);
    } while (!options.nodes_only && reduction::expand_composites(search));
  } catch (const reduction::Search::Cancelled&) {
    return {search.best(), search.checks()};
  }
  return {search.best(), search.checks()};
}

}  // namespace tgauge
