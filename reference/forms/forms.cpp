#include "reference/forms/forms.h"

#include "reference/forms/finder.h"

namespace tgauge::reference {

std::vector<Form> other_forms(const Graph& graph, const Node& node, const Contract& contract) {
  std::vector<Form> forms;
  for (const auto& [term, find] : {std::pair(Term::CompositeForms, &find_composite_forms),
                                   std::pair(Term::Identities, &find_identities),
                                   std::pair(Term::Requantisation, &find_requantisations)}) {
    if (contract.allows(term)) find({graph, node, term, forms});
  }
  return forms;
}

ValueId round_trip_source(const Graph& graph, const Node& node) {
  const Node* first =
      node.op.is(Primitive::Cast) ? graph.producer(node.operands[0], "Cast") : nullptr;
  if (first == nullptr) return kOmitted;
  const DType outer = graph.type(first->operands[0]).dtype;
  const DType inner = graph.type(node.operands[0]).dtype;
  const bool widens = is_float(outer) && is_float(inner) && byte_size(inner) > byte_size(outer);
  return widens && graph.type(node.results[0]).dtype == outer ? first->operands[0] : kOmitted;
}

}  // namespace tgauge::reference
