#include "check/enclosing.h"

#include <algorithm>

#include "check/comparison.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/layers.h"
#include "ir/graph/rewriter.h"

namespace tgauge {
namespace {

/// Each long sum of terms of both signs widens an enclosure many times over. After this many in a
/// row, nothing is decided.
constexpr int kHopelessSums = 4;
constexpr double kLongSum = 16;

/// For each value, by id: how many long sums of floats lie in a row on the way to it.
std::vector<int> sums_in_a_row(const Graph& graph) {
  std::vector<int> depths(graph.values().size());
  for (const Node& node : graph.nodes()) {
    const OpDef& op = node.op.def();
    const TensorType& type = graph.type(node.results.front());
    int depth = 0;
    for (const ValueId id : node.operands)
      depth = std::max(depth, id == kOmitted ? 0 : depths[index_of(id)]);
    const bool rounds = is_float(type.dtype) || op.family == Family::Quantised;
    if (rounds && op.work != nullptr && op.origin != OpOrigin::Own &&
        op.work(graph.call(node), {type}) >= kLongSum * static_cast<double>(type.size()))
      ++depth;
    for (const ValueId id : node.results)
      depths[index_of(id)] = op.reads_whole_graph ? 2 * depth : depth;
  }
  return depths;
}

ValueIds shallow_outputs(const Graph& graph) {
  const std::vector<int> depths = sums_in_a_row(graph);
  ValueIds outputs = graph.outputs();
  std::erase_if(outputs, [&](ValueId id) { return depths[index_of(id)] >= kHopelessSums; });
  return outputs;
}

/// The most elements that are computed and still needed at one time. Views of weights take no room.
double most_live_elements(const Graph& graph) {
  const std::vector<bool> is_weight = foldable_values(graph);
  const auto size_of = [&](ValueId id) {
    const Node* maker = graph.producer(id);
    const bool is_view =
        is_weight[index_of(id)] && (maker == nullptr || maker->op.def().family == Family::Movement);
    return is_view ? 0 : static_cast<double>(graph.type(id).size());
  };
  const bool keeps_all = gradient_node(graph) != nullptr;
  std::vector<int> uses = use_counts(graph);
  double live = 0;
  for (const ValueId id : graph.inputs()) live += size_of(id);
  double most = live;
  for (const Node& node : graph.nodes()) {
    for (const ValueId id : node.results) live += size_of(id);
    most = std::max(most, live);

    if (keeps_all) continue;
    for (const ValueId id : node.operands) {
      if (id != kOmitted && --uses[index_of(id)] == 0) live -= size_of(id);
    }
  }
  return most;
}

/// The factors are bytes an element, with room for what a composite computes on the way.
double bytes_to_check(const Graph& graph) {
  double stored = 0;
  double results = 0;
  for (const ValueId id : graph.leaves()) stored += static_cast<double>(graph.type(id).bytes());
  for (const ValueId id : graph.outputs()) results += static_cast<double>(graph.type(id).size());
  const Graph enclosed = cone_of(graph, shallow_outputs(graph), UnusedInputs::Drop);
  return (4 * stored) + (100 * results) +
         std::max(24 * most_live_elements(graph), 160 * most_live_elements(enclosed));
}

}  // namespace

Expectations useful_expectations(const Graph& graph, const Contract& contract) {
  if (!is_large(graph)) return expectations_for(graph, contract);
  const ValueIds shallow = shallow_outputs(graph);
  if (shallow == graph.outputs()) return narrow_expectations(graph, contract);
  Expectations known;
  try {
    known = narrow_expectations(cone_of(graph, shallow, UnusedInputs::Drop), contract);
  } catch (const Undefined& undefined) {
    // This names the node by its place in the whole.
    if (undefined.certain) values_node_by_node(graph, contract);
    throw;
  }
  Expectations all;
  for (size_t next = 0; const ValueId id : graph.outputs()) {
    const bool is_known = next < shallow.size() && shallow[next] == id;
    all.push_back(is_known ? std::move(known[next++]) : Expectation::anything(graph.type(id)));
  }
  return all;
}

void require_memory_for(const Graph& graph, int64_t bytes) {
  constexpr int64_t kMebibyte = int64_t{1} << 20;
  // For a compiler and its libraries.
  constexpr int64_t kBase = 256;
  if (!is_large(graph)) return;
  const int64_t needed = kBase + static_cast<int64_t>(bytes_to_check(graph) / kMebibyte) + 1;
  require(needed * kMebibyte <= bytes,
          "checking it needs about {} MiB of memory, but --memory is {} MiB; raise that to {}M, or "
          "use smaller inputs",
          needed, bytes / kMebibyte, needed);
}

}  // namespace tgauge
