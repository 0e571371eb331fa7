#include "check/windows.h"

#include <algorithm>
#include <map>

#include "ir/graph/layers.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

/// A window goes on while a node keeps this much of the decided share of its first new node.
constexpr double kKeptShare = 0.95;
/// These bound the memory for the enclosures, and how much a reducer has to start from.
constexpr int64_t kMostElements = 8'000'000;
constexpr size_t kMostNodes = 64;

/// The positions of the nodes that we can judge.
std::vector<size_t> visiting_order(const Graph& graph) {
  std::vector<size_t> order = neighbourly_order(graph);
  std::erase_if(order, [&](size_t position) { return is_opaque(graph.nodes()[position]); });
  return order;
}

class Cutter {
 public:
  Cutter(const Graph& graph, const Contract& contract)
      : graph_(graph),
        contract_(contract),
        foldable_(foldable_values(graph)),
        order_(visiting_order(graph)),
        uses_(use_counts(graph)),
        values_(graph.values().size()) {
    for (const Node& node : graph.nodes()) {
      for (size_t i = 0; i < observed_count(node); ++i)
        values_[index_of(node.results[i])] = graph.value(node.operands[i]).data;
    }
  }

  void run(const std::function<bool(Slice, double)>& visit) {
    const double work = estimated_work(graph_);
    double done = 0;
    for (size_t begin = 0, end = 0; end < order_.size();) {
      Slice slice = grown_with_retry(begin, end);
      for (; end < begin + slice.positions.size(); ++end)
        done += estimated_work(graph_, node_at(end));
      if (!visit(std::move(slice), done / std::max(work, 1.0))) return;
      begin = next_begin(begin, end);
    }
  }

 private:
  const Node& node_at(size_t step) const { return graph_.nodes()[order_[step]]; }

  /// Long sums use up the room for error, so the next window starts after the last of them. It
  /// still holds the nodes that lead to the next one, which a compiler may fuse with it.
  size_t next_begin(size_t begin, size_t end) const {
    for (size_t step = end; step > begin; --step) {
      if (node_at(step - 1).op.def().work != nullptr) return step;
    }
    return (begin + end + 1) / 2;
  }

  /// A node that the overlap's errors might leave undefined starts afresh.
  Slice grown_with_retry(size_t& begin, size_t first_new) {
    try {
      return grown(begin, first_new);
    } catch (const Undefined& cause) {
      if (begin < first_new) return grown_with_retry(begin = first_new, first_new);
      const Node& node = node_at(first_new);
      throw Undefined(describe_node(order_[first_new], node.op.name(), node.name) +
                          " has no defined result on these inputs: " + cause.what(),
                      cause.certain);
    }
  }

  void add(Rewriter& rewriter, const Node& node, std::map<ValueId, int>& uses_inside) const {
    for (const ValueId id : node.operands) {
      if (id == kOmitted || graph_.producer(id) == nullptr || uses_inside.contains(id)) continue;
      const Tensor& data = *values_[index_of(id)];
      const std::string& name = graph_.value(id).name;
      Builder& builder = rewriter.builder();
      rewriter.replace(
          id, foldable_[index_of(id)] ? builder.constant(data, name) : builder.input(data, name));
      uses_inside[id] = 0;
    }
    rewriter.copy(node);
  }

  Slice grown(size_t begin, size_t first_new) {
    Rewriter rewriter(graph_);
    const Graph& window = rewriter.builder().graph();
    GrowingEvaluation evaluation(window, contract_);
    std::map<ValueId, int> uses_inside;
    Slice slice;
    ValueIds results;
    double least_share = 0;
    int64_t elements = 0;
    for (size_t step = begin; step < order_.size(); ++step) {
      const Node& node = node_at(step);
      const size_t first_value = window.values().size();
      add(rewriter, node, uses_inside);
      for (const Value& value : std::span(window.values()).subspan(first_value))
        elements += value.type.size();
      const bool is_optional = step > first_new;
      const bool fits = elements <= kMostElements && step - begin < kMostNodes;
      const double share =
          fits || !is_optional ? decided_share(evaluation, window, is_optional) : -1;
      if (is_optional && share < least_share) {
        rewriter.builder().truncate(first_value);
        evaluation.fall_back();
        break;
      }
      if (step == first_new) least_share = kKeptShare * share;
      slice.positions.push_back(order_[step]);
      for (const ValueId id : node.operands) ++uses_inside[id];
      for (const ValueId id : node.results) uses_inside[results.emplace_back(id)] = 0;
    }

    ValueIds outputs;
    for (const ValueId id : results) {
      Expectation expected = evaluation.expectation(rewriter[id]);
      if (!values_[index_of(id)]) values_[index_of(id)] = expected.rounded();
      if (uses_inside[id] > 0 && uses_inside[id] == uses_[index_of(id)]) continue;
      outputs.push_back(id);
      slice.expected.push_back(std::move(expected));
    }
    slice.graph = std::move(rewriter).finish(outputs);
    return slice;
  }

  /// Of the newest node. It is negative if that `is_optional` and may be undefined.
  static double decided_share(GrowingEvaluation& evaluation, const Graph& window,
                              bool is_optional) {
    try {
      evaluation.catch_up();
    } catch (const Undefined&) {
      if (is_optional) return -1;
      throw;
    }
    const Expectation result = evaluation.expectation(window.nodes().back().results.front());
    return static_cast<double>(result.count_decided() + 1) / static_cast<double>(result.size() + 1);
  }

  const Graph& graph_;
  const Contract& contract_;
  std::vector<bool> foldable_;
  std::vector<size_t> order_;
  std::vector<int> uses_;
  /// The results so far, rounded.
  std::vector<std::optional<Tensor>> values_;
};

}  // namespace

void visit_windows(const Graph& graph, const Contract& contract,
                   const std::function<bool(Slice, double)>& visit) {
  Cutter(graph, contract).run(visit);
}

}  // namespace tgauge
