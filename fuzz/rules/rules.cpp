#include "fuzz/rules/rules.h"

#include "ir/base/error.h"

namespace tgauge::rules {

const Rules& table() {
  static const Rules rules{elementwise(), movement(),    irregular(), reducing(),
                           windows(),     normalising(), quantised(), sequences(),
                           images(),      tables(),      fused()};
  return rules;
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
