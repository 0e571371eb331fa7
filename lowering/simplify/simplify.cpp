#include "lowering/simplify/simplify.h"

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "lowering/simplify/rules.h"

namespace tgauge {
namespace {

bool is_enabled(const Rule& rule, const LoweringOptions& options) {
  return (rule.fault == Fault::None || rule.fault == options.fault) &&
         (!options.rules || std::ranges::count(*options.rules, rule.name) > 0);
}

/// The replacement that the first fitting rule gives, or a false wire.
Wire rewritten(const Match& match, const LoweringOptions& options) {
  for (const Rule& rule : simplifier_rules()) {
    if (!rule.fits(match.op) || !is_enabled(rule, options)) continue;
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
std::optional<Graph> sweep(const Graph& graph, const LoweringOptions& options) {
  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  bool changed = false;
  for (const Node& node : graph.nodes()) {
    Match match{.op = node.op, .result = graph.type(node.results.front())};
    for (const ValueId id : rewriter[node.operands]) {
      match.operands.emplace_back(rewriter.builder(), id);
    }
    if (const Wire replacement = rewritten(match, options)) {
      rewriter.replace(node.results.front(), replacement.id());
      changed = true;
    } else {
      rewriter.copy(node);
    }
  }
  return changed ? std::optional(std::move(rewriter).finish()) : std::nullopt;
}

}  // namespace

std::vector<std::string> rule_names(const LoweringOptions& options) {
  std::vector<std::string> names;
  for (const Rule& rule : simplifier_rules()) {
    if (is_enabled(rule, options)) names.emplace_back(rule.name);
  }
  return names;
}

Graph simplify(const Graph& graph, const LoweringOptions& options) {
  Graph current = pruned(graph, UnusedInputs::Keep);
  while (const std::optional<Graph> next = sweep(current, options)) {
    current = pruned(*next, UnusedInputs::Keep);
  }
  return current;
}

}  // namespace tgauge
