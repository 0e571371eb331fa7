#include "lowering/simplify/rules.h"

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"

namespace tgauge {
namespace {

bool fits(const Rule& rule, const Operation& op, const LoweringOptions& options) {
  return is_among(op.id(), rule.ops) && (rule.fault == Fault::None || rule.fault == options.fault);
}

/// The replacement that the first fitting rule gives, or a false wire.
Wire rewritten(const Match& match, Stage stage, const Rules& rules) {
  for (const Rule& rule : rules) {
    const Part part{stage, rule.name};
    if (!fits(rule, match.op, match.options) || !match.options.enables(part)) continue;
    const Wire replacement = rule.rewrite(match);
    if (!replacement) continue;
    if (replacement.type() != match.result) {
      broken(fmt::format("the rule {} changed {} into {}", rule.name, to_string(match.result),
                         to_string(replacement.type())));
    }
    match.options.note(part);
    return replacement;
  }
  return {};
}

}  // namespace

std::optional<Producer> producer_of(const Wire& x, const OpList& ops) {
  const Node* node = x ? x.builder().graph().producer(x.id()) : nullptr;
  if (node == nullptr || node->results.front() != x.id() ||
      (!ops.empty() && !is_among(node->op.id(), ops))) {
    return std::nullopt;
  }
  Producer producer{node->op};
  for (const ValueId id : node->operands) producer.operands.emplace_back(x.builder(), id);
  return producer;
}

std::optional<Graph> sweep(const Graph& graph, Stage stage, const Rules& rules,
                           const LoweringOptions& options) {
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  rewriter.keep_inputs();
  bool changed = false;
  for (const Node& node : graph.nodes()) {
    const ValueId result = node.results.front();
    Match match{node.op, {}, graph.type(result), options};
    for (const ValueId id : rewriter[node.operands]) match.operands.emplace_back(builder, id);
    const size_t first_new = builder.graph().values().size();
    if (const Wire replacement = rewritten(match, stage, rules)) {
      // Schedule steps find it by this name.
      if (index_of(replacement.id()) >= first_new)
        builder.rename(replacement.id(), graph.value(result).name);
      rewriter.replace(result, replacement.id());
      changed = true;
    } else {
      rewriter.copy(node);
    }
  }
  if (!changed) return std::nullopt;
  return pruned(std::move(rewriter).finish(), UnusedInputs::Keep);
}

}  // namespace tgauge
