#include "ir/graph/gradient.h"
#include "ir/graph/naming.h"
#include "ir/graph/rewriter.h"
#include "reduce/steps/steps.h"

namespace tgauge::reduction {

void shrink_forward_part(Search& search) {
  if (gradient_node(search.graph()) == nullptr) return;
  const Graph graph = with_names(search.graph());
  const Node& node = *gradient_node(graph);
  const GradientOperands operands(node);
  const SeedSource same_if_possible = [&](const std::string& name, const TensorType& type) {
    for (size_t i = 0; i < operands.values.size(); ++i) {
      const Value& seed = graph.value(operands.seeds[i]);
      if (seed.data && seed.type == type && graph.value(operands.values[i]).name == name)
        return *seed.data;
    }
    return varied_seed(name, type);
  };
  search.shrink_part(forward_part(graph), run_to_fixed_point, [&](const Graph& forward) {
    const Graph whole = with_gradient(forward, same_if_possible, node.op.attrs());
    return cone_of(whole, gradient_node(whole)->results, UnusedInputs::Drop);
  });
}

}  // namespace tgauge::reduction
