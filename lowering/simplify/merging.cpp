#include <algorithm>
#include <map>
#include <tuple>

#include "ir/graph/rewriter.h"
#include "lowering/simplify/passes.h"

namespace tgauge {
namespace {

/// Larger constants are seldom equal, and slow to compare.
constexpr int64_t kMostElementsCompared = 64;

/// For each value, by id: the first that is the same.
ValueIds first_equals(const Graph& graph, Fault fault) {
  ValueIds first(graph.values().size());
  for (size_t id = 0; id < first.size(); ++id) first[id] = static_cast<ValueId>(id);

  std::map<std::tuple<DType, Shape, std::string_view>, ValueId> constants;
  for (const ValueId id : graph.constants()) {
    const Tensor& data = graph.data(id);
    if (data.size() <= kMostElementsCompared)
      first[index_of(id)] =
          constants.try_emplace({data.dtype(), data.shape(), data.bytes()}, id).first->second;
  }

  std::map<std::pair<Op, ValueIds>, std::vector<const Node*>> calls;
  for (const Node& node : graph.nodes()) {
    ValueIds operands = node.operands;
    for (ValueId& id : operands) id = id == kOmitted ? id : first[index_of(id)];
    std::vector<const Node*>& alike = calls[{node.op.id(), std::move(operands)}];
    const auto earlier = std::ranges::find_if(alike, [&](const Node* other) {
      if (fault == Fault::CseIgnoresAttributes)
        return graph.types(other->results) == graph.types(node.results);
      return other->op == node.op;
    });
    if (earlier == alike.end()) {
      alike.push_back(&node);
    } else {
      for (size_t i = 0; i < node.results.size(); ++i)
        first[index_of(node.results[i])] = (*earlier)->results[i];
    }
  }
  return first;
}

}  // namespace

std::optional<Graph> with_equal_nodes_merged(const Graph& graph, const LoweringOptions& options) {
  if (!options.enables(kMerging)) return std::nullopt;
  const ValueIds first = first_equals(graph, options.fault);
  const auto is_repeat = [&](const Node& node) {
    return first[index_of(node.results.front())] != node.results.front();
  };
  if (std::ranges::none_of(graph.nodes(), is_repeat)) return std::nullopt;

  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  for (const Node& node : graph.nodes()) {
    if (is_repeat(node)) {
      for (const ValueId id : node.results) rewriter.replace(id, rewriter[first[index_of(id)]]);
    } else {
      rewriter.copy(node);
    }
  }
  options.note(kMerging);
  return std::move(rewriter).finish();
}

}  // namespace tgauge
