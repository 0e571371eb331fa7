#include "fuzz/mutation/site.h"

#include "fuzz/rules/rules.h"
#include "ir/base/error.h"

namespace tgauge::mutation {

Site site_of(Draft& draft, const Node& node) {
  Site site{node.op, {}, node.results.size()};
  for (const ValueId id : node.operands) site.operands.push_back(draft.wire(id));
  return site;
}

Wires add(Draft& draft, const Site& site) {
  ValueIds operands;
  for (const Wire& operand : site.operands) operands.push_back(operand.id());
  Wires results;
  for (const ValueId id :
       draft.builder().add(site.op, operands, {std::vector<std::string>(site.results)}))
    results.push_back(draft.wire(id));
  return results;
}

Site drawn_site(Draft& draft, const OpDef& op, const Wire& x) {
  const Wire result = rules::apply(draft, op, x);
  Site site = site_of(draft, draft.graph().nodes().back());
  draft.take_back(index_of(result.id()));
  return site;
}

void redraw(Draft& draft, Site& site) {
  const OpDef& op = site.op.def();
  require(op.is_listed() && op.typed_operand < std::ssize(site.operands), "the op has no rule");
  site = drawn_site(draft, op, site.operands[op.typed_operand]);
}

}  // namespace tgauge::mutation
