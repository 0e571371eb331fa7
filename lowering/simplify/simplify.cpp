#include "lowering/simplify/simplify.h"

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "lowering/simplify/rules.h"

namespace tgauge {
namespace {

/// The replacement that the first fitting rule gives, or a false wire.
Wire rewritten(const Match& match, Fault fault) {
  for (const Rule& rule : simplifier_rules()) {
    const bool enabled = rule.fault == Fault::None || rule.fault == fault;
    if (!enabled || !rule.fits(match.op)) continue;
    const Wire replacement = rule.rewrite(match);
    if (!replacement) continue;
    if (replacement.type() != match.result) {
      broken(fmt::format("the rule {} changed {} into {}", rule.name, to_string(match.result),
                         to_string(replacement.type())));
    }
    return replacement;
  }
  return {};
}

/// Tries the rules once on every node. Gives nothing if none fits.
std::optional<Graph> sweep(const Graph& graph, Fault fault) {
  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  bool changed = false;
  for (const Node& node : graph.nodes()) {
    Match match{.op = node.op, .result = graph.type(node.results.front())};
    for (const ValueId id : rewriter[node.operands]) {
      match.operands.emplace_back(rewriter.builder(), id);
    }
    if (const Wire replacement = rewritten(match, fault)) {
      rewriter.replace(node.results.front(), replacement.id());
      changed = true;
    } else {
      rewriter.copy(node);
    }
  }
  return changed ? std::optional(std::move(rewriter).finish()) : std::nullopt;
}

}  // namespace

Graph simplify(const Graph& graph, const LoweringOptions& options) {
  Graph current = pruned(graph, UnusedInputs::Keep);
  while (const std::optional<Graph> next = sweep(current, options.fault)) {
    current = pruned(*next, UnusedInputs::Keep);
  }
  return current;
}

}  // namespace tgauge
