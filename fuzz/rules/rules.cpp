#include "fuzz/rules/rules.h"

#include <unordered_map>

#include "ir/base/error.h"

namespace tgauge::rules {

Rule rule_for(const OpDef& op) {
  static const auto table = [] {
    std::unordered_map<const OpDef*, Rule> rules;
    for (const auto family :
         {elementwise, movement, irregular, reducing, windows, normalising, quantised}) {
      for (const RuleRow& row : family()) {
        for (const std::string_view name : row.ops) rules[&op_named(name)] = row.rule;
      }
    }
    return rules;
  }();
  const auto found = table.find(&op);
  if (found == table.end()) broken(fmt::format("the generator has no rule for {}", op.name));
  return found->second;
}

Wire apply(Draft& draft, const OpDef& op, const Wire& x) {
  require(draft.dtypes_of(op).contains(x.dtype()), "the op can't take this dtype");
  draft.continue_from(x.id());
  const Rule rule = rule_for(op);
  rule(draft, op);
  return draft.wire(draft.graph().nodes().back().results.front());
}

void maybe_set(Draft& draft, const OpDef& op, Attrs& attrs, std::string_view attr) {
  const AttrSpec& spec = op.attr_named(attr);
  if (spec.since > draft.plan().opset || !(spec.required || draft.choose.chance(0.7))) return;
  attrs[std::string(attr)] =
      spec.kind == AttrKind::Flag
          ? Attr(draft.option(2))
          : Attr(std::string(spec.choices[draft.option(std::ssize(spec.choices))]));
}

Ints some_axes(Draft& draft, int64_t rank) {
  Ints axes = count_up(0, rank);
  draft.choose.shuffle(axes);
  axes.resize(draft.choose.chance(0.35) ? draft.choose.between(1, rank) : 1);
  for (int64_t& axis : axes) axis = draft.written(axis, rank);
  return axes;
}

}  // namespace tgauge::rules
