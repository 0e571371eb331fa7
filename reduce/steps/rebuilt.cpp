#include "reduce/steps/steps.h"

namespace tgauge::reduction {

Graph with_node(const Graph& graph, size_t position, const Replacement& replace) {
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes()) {
    if (&node == &graph.nodes()[position]) {
      replace(rewriter, node);
    } else {
      rewriter.copy(node);
    }
  }
  return std::move(rewriter).finish();
}

Graph rebuilt(const Graph& graph, const LeafChange& change_leaf, const NodeChange& change_node) {
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  for (const ValueId id : graph.leaves()) {
    const Value& leaf = graph.value(id);
    Tensor data = change_leaf ? change_leaf(id, graph.data(id)) : graph.data(id);
    rewriter.replace(id, leaf.role == Role::Input ? builder.input(std::move(data), leaf.name)
                                                  : builder.constant(std::move(data), leaf.name));
  }
  for (const Node& node : graph.nodes()) {
    const ValueIds operands = rewriter[node.operands];
    rewriter.copy(
        node, change_node ? change_node(node, builder.graph().call(node.op, operands)) : node.op);
  }
  return std::move(rewriter).finish();
}

}  // namespace tgauge::reduction
