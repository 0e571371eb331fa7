#include "reference/forms/forms.h"

#include "reference/forms/finder.h"

namespace tgauge::reference {
namespace {

/// Compilers compute the positions of a nearest Resize in f32, which may miss an exact one.
void find_rounded_positions(const Finder& finder) {
  const Operation& op = finder.node.op;
  if (finder.op != Op::Resize || op.choice("mode") != "nearest") return;
  const bool has_ties = op.choice("nearest_mode").starts_with("round");
  finder.add(
      has_ties ? Form::RoundedResizeTies : Form::RoundedWholePositions, {finder.operand(0)},
      [attrs = op.attrs()](Finder::In x) { return x[0].then(Op::RoundedResize, {}, attrs); });
}

/// The forms of quantised ops are for integers.
bool touches_narrow_float(const Graph& graph, const Node& node) {
  const auto is_narrow_float = [&](ValueId id) {
    return id != kOmitted && kNarrowFloats.contains(graph.type(id).dtype);
  };
  return is_narrow_float(node.results.front()) ||
         std::ranges::any_of(node.operands, is_narrow_float);
}

}  // namespace

std::vector<Formula> other_forms(const Graph& graph, const Node& node, const Contract& contract) {
  std::vector<Formula> found;
  if (touches_narrow_float(graph, node)) return found;
  const Finder finder(graph, node, contract, found);
  if (contract.allows(Term::CompositeForms)) find_composite_forms(finder);
  if (contract.allows(Term::Identities)) find_identities(finder);
  if (contract.allows(Term::Requantisation)) find_requantisations(finder);
  find_rounded_positions(finder);
  return found;
}

Graph graph_of(const Formula& formula, const Graph& graph, const Shape& shape) {
  Builder builder;
  Wires operands;
  for (const ValueId id : formula.operands)
    operands.emplace_back(builder, builder.parameter(graph.type(id)));
  const ValueId result = formula.build(operands).expand(shape).id();
  return std::move(builder).finish({result});
}

Contract contract_within(const Formula& formula, const Contract& contract) {
  const std::optional<Term> term = def_of(formula.form).term;
  return term ? contract.without(*term) : contract;
}

ValueId round_trip_source(const Graph& graph, const Node& node) {
  const Node* first = node.op.is(Op::Cast) ? graph.producer(node.operands[0], Op::Cast) : nullptr;
  if (first == nullptr) return kOmitted;
  const DType outer = graph.type(first->operands[0]).dtype;
  const DType inner = graph.type(node.operands[0]).dtype;
  const bool widens =
      kFloats.contains(outer) && is_float(inner) && byte_size(inner) > byte_size(outer);
  return widens && graph.type(node.results[0]).dtype == outer ? first->operands[0] : kOmitted;
}

}  // namespace tgauge::reference
