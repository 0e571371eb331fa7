#include "ir/graph/verifier.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge {
namespace {

void verify_node(const Graph& graph, const Node& node) {
  for (const ValueId id : node.operands) {
    invariant(id == kOmitted || id < node.results.front(), "a node uses a later value");
  }
  try {
    Types inferred = infer_types(graph.call(node));
    inferred.resize(node.results.size());
    invariant(inferred == graph.types(node.results), "a node's results have the wrong types");
  } catch (const InputError& error) {
    broken(fmt::format("an illegal {} node was made: {}", node.op.name(), error.what()));
  }
}

}  // namespace

void verify(const Graph& graph) {
  for (const Node& node : graph.nodes()) verify_node(graph, node);
  invariant(!graph.outputs().empty(), "a graph has no outputs");
  for (const ValueId id : graph.outputs()) {
    invariant(index_of(id) < graph.values().size(), "an output is undefined");
  }
}

void check_limits(const Graph& graph) {
  require(std::ssize(graph.nodes()) <= limits::kNodes,
          "the graph has {} nodes, above the limit of {}; split it", graph.nodes().size(),
          limits::kNodes);
  int64_t elements = 0;
  for (const Value& value : graph.values()) elements += value.type.size();
  require(elements <= limits::kGraphElements,
          "its tensors hold {} elements in all, above the limit of {}; use smaller dims", elements,
          limits::kGraphElements);
  const double work = estimated_work(graph);
  require(work <= limits::kWork,
          "it takes about {:.1e} operations, above the limit of {:.0e}; use smaller dims", work,
          limits::kWork);
}

}  // namespace tgauge
