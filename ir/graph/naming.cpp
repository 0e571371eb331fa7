#include "ir/graph/naming.h"

#include <unordered_set>

#include "ir/graph/rewriter.h"

namespace tgauge {
namespace {

Graph named_copy(const Graph& graph, bool expands) {
  const std::vector<std::string> names = value_names(graph);
  const std::unordered_set<std::string> taken(names.begin(), names.end());
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  for (const ValueId id : graph.leaves()) builder.rename(rewriter[id], names[index_of(id)]);
  for (const Node& node : graph.nodes()) {
    const std::vector<Node>& made = builder.graph().nodes();
    const size_t first_node = made.size();
    const size_t first_value = builder.graph().values().size();
    if (expands && node.op.def().is_composite()) {
      rewriter.expand(node, [](const OpDef&) { return true; });
    } else {
      rewriter.copy(node);
    }
    for (size_t part = 0; first_node + part < made.size(); ++part) {
      std::string name = names[index_of(node.results.front())] + "." + std::to_string(part);
      while (taken.contains(name)) name += '\'';
      builder.rename(made[first_node + part].results.front(), std::move(name));
    }
    for (const ValueId id : node.results) {
      if (index_of(rewriter[id]) >= first_value) builder.rename(rewriter[id], names[index_of(id)]);
    }
  }
  return std::move(rewriter).finish();
}

}  // namespace

Graph with_names(const Graph& graph) { return named_copy(graph, false); }

Graph named_primitives(const Graph& graph) { return named_copy(graph, true); }

}  // namespace tgauge
