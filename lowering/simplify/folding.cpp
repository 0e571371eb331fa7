#include <algorithm>

#include "ir/graph/rewriter.h"
#include "lowering/layout/to_loops.h"
#include "lowering/simplify/passes.h"

namespace tgauge {
namespace {

/// More is left to the compiled code, which is faster at it than the evaluator.
constexpr double kMostWorkFolded = 16'384;

}  // namespace

std::optional<Graph> with_constants_folded(const Graph& graph, const LoweringOptions& options) {
  if (options.evaluate == nullptr || !options.enables(kFolding)) return std::nullopt;
  std::vector<bool> is_known(graph.values().size());
  for (const ValueId id : graph.constants()) is_known[index_of(id)] = true;
  ValueIds folded;
  for (const Node& node : graph.nodes()) {
    const auto is_given = [&](ValueId id) { return id == kOmitted || is_known[index_of(id)]; };
    if (std::ranges::all_of(node.operands, is_given) &&
        estimated_work(graph, node) <= kMostWorkFolded) {
      for (const ValueId id : node.results) is_known[index_of(id)] = true;
      std::ranges::copy(node.results, std::back_inserter(folded));
    }
  }
  if (folded.empty()) return std::nullopt;

  // They are lowered like any other program, so folding has no arithmetic of its own.
  const LoweringOptions plain{
      .contract = options.contract, .fault = options.fault, .last = Stage::Loops};
  std::vector<Tensor> values =
      options.evaluate(to_loops(cone_of(graph, folded, UnusedInputs::Drop), plain));
  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  for (size_t i = 0; i < folded.size(); ++i) {
    rewriter.replace(
        folded[i], rewriter.builder().constant(std::move(values[i]), graph.value(folded[i]).name));
  }
  for (const Node& node : graph.nodes()) {
    if (!is_known[index_of(node.results.front())]) rewriter.copy(node);
  }
  options.note(kFolding);
  return pruned(std::move(rewriter).finish(), UnusedInputs::Keep);
}

}  // namespace tgauge
