#include "reference/interpreter.h"

#include "reference/composite_rules.h"

namespace tgauge::reference {

template <class Real>
auto Interpreter<Real>::slot(ValueId id) -> Shared& {
  values_.resize(std::max(values_.size(), graph_.values().size()));
  return values_[index_of(id)];
}

template <class Real>
auto Interpreter<Real>::value(ValueId id) -> const Shared& {
  Shared& known = slot(id);
  if (known == nullptr) known = share(Enclosed<Real>::of(graph_.data(id), setting_.contract));
  return known;
}

template <class Real>
Task<Real> Interpreter<Real>::task_for(const Node& node, const Call& call) {
  Task<Real> task{call, {}, graph_.type(node.results[0]), setting_};
  for (const ValueId id : node.operands)
    task.operands.push_back(id == kOmitted ? nullptr : value(id).get());
  return task;
}

template <class Real>
void Interpreter<Real>::run(const Node& node, const std::vector<Formula>& forms) {
  if (const ValueId source = round_trip_source(graph_, node); source != kOmitted) {
    slot(node.results[0]) = value(source);
    return;
  }
  const auto* kernel = node.op.def().is_composite() ? kernels<Real>().find(node.op.def())
                                                    : &kernels<Real>().at(node.op.def());
  if (const auto* simple = std::get_if<TaskKernel<Real>>(kernel)) {
    const Call call = graph_.call(node);
    slot(node.results[0]) = share((*simple)(task_for(node, call)));
  } else {
    const SharedResults<Real> results =
        kernel != nullptr ? std::get<NodeKernel<Real>>(*kernel)(*this, node) : run_composite(node);
    for (size_t i = 0; i < results.size(); ++i) slot(node.results[i]) = results[i];
  }
  if (forms.empty()) return;
  Enclosed<Real> any_form = *value(node.results[0]);
  for (const Formula& form : forms)
    any_form.include(*run_form(form, graph_.type(node.results[0]).shape));
  slot(node.results[0]) = share(std::move(any_form));
}

template <class Real>
auto Interpreter<Real>::run_composite(const Node& node) -> std::vector<Shared> {
  const Call call = graph_.call(node);
  const Task<Real> task = task_for(node, call);
  const OpDef& def = node.op.def();
  const bool traps = setting_.traps_overflow || def.overflow == Overflow::Undefined;
  const Graph expansion = expansion_of(graph_, node);
  std::vector<Shared> results =
      has_fixed_form(def) ? run_part(expansion, node.operands,
                                     {setting_.contract.without(Term::Reassociation), traps})
                          : run_part(expansion, node.operands, {setting_.contract, traps});
  if (const CompositeRule<Real> rule = composite_rule(task)) {
    Enclosed<Real> widened = *results[0];
    rule(task, widened);
    results[0] = share(std::move(widened));
  }
  return results;
}

template <class Real>
auto Interpreter<Real>::run_form(const Formula& form, const Shape& shape) -> Shared {
  Builder builder;
  Wires operands;
  for (const ValueId id : form.operands)
    operands.emplace_back(builder, builder.parameter(graph_.type(id)));
  const ValueId result = form.build(operands).expand(shape).id();
  return run_part(std::move(builder).finish({result}), form.operands,
                  {contract_within(form, setting_.contract)})[0];
}

template <class Real>
auto Interpreter<Real>::run_part(const Graph& part, const ValueIds& operands,
                                 const Setting& setting) -> std::vector<Shared> {
  Interpreter inner(part, setting);
  auto input = part.inputs().begin();
  for (const ValueId id : operands) {
    if (id != kOmitted) inner.bind(*input++, value(id));
  }
  inner.run_all();
  std::vector<Shared> results;
  for (const ValueId id : part.outputs()) results.push_back(inner.value(id));
  return results;
}

template <class Real>
void Interpreter<Real>::run_all(const std::function<void(const Node&)>& after) {
  const std::vector<Node>& nodes = graph_.nodes();
  std::vector<std::vector<Formula>> forms;
  std::vector<size_t> last_use(graph_.values().size(), nodes.size());
  for (size_t position = 0; position < nodes.size(); ++position) {
    const Node& node = nodes[position];
    const auto note = [&](const ValueIds& ids) {
      for (const ValueId id : ids) {
        if (id != kOmitted) last_use[index_of(id)] = position;
      }
    };
    note(node.operands);
    if (node.op.def().reads_whole_graph) std::ranges::fill(last_use, nodes.size());
    note({round_trip_source(graph_, node)});
    for (const Formula& form : forms.emplace_back(other_forms(graph_, node, setting_.contract)))
      note(form.operands);
  }
  for (const ValueId id : graph_.outputs()) last_use[index_of(id)] = nodes.size();
  std::vector<ValueIds> expiring(nodes.size() + 1);
  for (size_t id = 0; id < last_use.size(); ++id)
    expiring[last_use[id]].push_back(static_cast<ValueId>(id));

  for (size_t position = 0; position < nodes.size(); ++position) {
    run(nodes[position], forms[position]);
    if (after) after(nodes[position]);
    for (const ValueId id : expiring[position]) slot(id) = nullptr;
  }
}

template class Interpreter<double>;
template class Interpreter<Precise>;

}  // namespace tgauge::reference
