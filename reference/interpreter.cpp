#include "reference/interpreter.h"

#include "ir/graph/gradient.h"
#include "ir/ops/imported.h"
#include "reference/composite_rules.h"
#include "reference/gradients/backward.h"
#include "reference/routines/execution.h"

namespace tgauge::reference {
namespace {

template <class Real>
Enclosed<Real> run_primitive(const Task<Real>& task) {
  switch (task.op().def().family) {
    case Family::Elementwise:
      return task.primitive() == Primitive::Where ? movement(task) : elementwise(task);
    case Family::Movement: return movement(task);
    case Family::Irregular:
      return task.primitive() == Primitive::GatherElements ? gather(task) : scatter(task);
    default: return reduction(task);
  }
}

/// Whatever ONNX permits, and so the same under every contract.
template <class Real>
Enclosed<Real> unspecified(const Task<Real>& task) {
  Enclosed<Real> result = task[0];
  for (int64_t i = 0; i < result.size(); ++i) {
    if (task.call.count() == 1) result.allow_anything(i);
    for (int64_t bound = 1; bound < task.call.count(); ++bound) result.include(i, task[bound], i);
  }
  return result;
}

template <class Real>
std::shared_ptr<const Enclosed<Real>> share(Enclosed<Real> tensor) {
  return std::make_shared<const Enclosed<Real>>(std::move(tensor));
}

}  // namespace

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
  if (is_opaque(node)) {
    for (size_t i = 0; i < node.results.size(); ++i) {
      const Shared observed = value(node.operands[i]);
      slot(node.results[i]) = observed;
    }
    return;
  }
  const Call call = graph_.call(node);
  const Task<Real> task = task_for(node, call);
  if (node.op.def().primitive) {
    slot(node.results[0]) = share(run_primitive(task));
  } else if (node.op.name() == kUnspecifiedOp) {
    slot(node.results[0]) = share(unspecified(task));
  } else if (is_basic(node)) {
    std::vector<Enclosed<Real>> results =
        is_loops(node) ? run_routine(task) : gradients(*this, node);
    for (size_t i = 0; i < results.size(); ++i)
      slot(node.results[i]) = share(std::move(results[i]));
  } else {
    const std::vector<Shared> results = run_composite(node, task);
    for (size_t i = 0; i < results.size(); ++i) slot(node.results[i]) = results[i];
  }
  if (forms.empty()) return;
  Enclosed<Real> any_form = *value(node.results[0]);
  for (const Formula& form : forms) any_form.include(*run_form(form, task.result.shape));
  slot(node.results[0]) = share(std::move(any_form));
}

template <class Real>
auto Interpreter<Real>::run_composite(const Node& node, const Task<Real>& task)
    -> std::vector<Shared> {
  const OpDef& def = node.op.def();
  const bool traps = setting_.traps_overflow || def.traps_overflow;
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
    // A backward pass looks at all that came before it.
    if (is_gradient(node)) std::ranges::fill(last_use, nodes.size());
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
