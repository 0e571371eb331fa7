#include "lowering/simplify/simplify.h"

#include "ir/graph/naming.h"
#include "ir/graph/rewriter.h"
#include "lowering/simplify/passes.h"
#include "lowering/simplify/rules.h"

namespace tgauge {
namespace {

const Rules& group_rules() {
  static const Rules rules = quantised_rules();
  return rules;
}

const Rules& simplifier_rules() {
  static const Rules rules = [] {
    Rules all = algebra_rules();
    std::ranges::move(view_rules(), std::back_inserter(all));
    return all;
  }();
  return rules;
}

}  // namespace

Graph fuse_quantised_groups(const Graph& graph, const LoweringOptions& options) {
  const auto ends_group = [](const Node& node) { return node.op.is(Op::QuantizeLinear); };
  if (std::ranges::none_of(graph.nodes(), ends_group)) return graph;
  // Named first, so that no value's made-up name depends on what is rewritten.
  return sweep(with_names(graph), Stage::Quantised, group_rules(), options).value_or(graph);
}

Graph simplify(const Graph& graph, const LoweringOptions& options, EqualNodes equal_nodes) {
  if (options.last < Stage::Simplified) return graph;
  Graph current = pruned(graph, UnusedInputs::Keep);
  const auto take = [&](std::optional<Graph> next) {
    if (next) current = std::move(*next);
    return next.has_value();
  };
  // Rules look at constants, and at whether two operands are one value. They make new ones of both.
  do {
    take(with_constants_folded(current, options));
    if (equal_nodes == EqualNodes::Merge) take(with_equal_nodes_merged(current, options));
  } while (take(sweep(current, Stage::Simplified, simplifier_rules(), options)));
  return current;
}

std::vector<Part> graph_parts(Fault fault) {
  std::vector<Part> parts;
  const auto add = [&](Stage stage, const Rules& rules) {
    for (const Rule& rule : rules) {
      if (rule.fault == Fault::None || rule.fault == fault) parts.push_back({stage, rule.name});
    }
  };
  add(Stage::Quantised, group_rules());
  parts.insert(parts.end(), {kFolding, kMerging});
  add(Stage::Simplified, simplifier_rules());
  return parts;
}

}  // namespace tgauge
