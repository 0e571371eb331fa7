#include "reference/interpreter.h"

#include "reference/composite_rules.h"
#include "reference/dense/blocks.h"
#include "reference/dense/threads.h"
#include "reference/dense/views.h"
#include "reference/kernels/large_products.h"
#include "reference/lifetimes.h"

namespace tgauge::reference {

template <class Real>
auto Interpreter<Real>::slot(ValueId id) -> Slot& {
  values_.resize(std::max(values_.size(), graph_.values().size()));
  return values_[index_of(id)];
}

template <class Real>
auto Interpreter<Real>::value(ValueId id) -> const Shared& {
  auto& [enclosed, elements] = slot(id);
  if (enclosed == nullptr) {
    enclosed = share(Enclosed<Real>::of(
        elements ? elements.rounded(graph_.type(id).dtype) : graph_.data(id), setting_.contract));
  }
  return enclosed;
}

template <class Real>
Array Interpreter<Real>::stored(ValueId id) {
  Slot& known = slot(id);
  const std::optional<Tensor>& data = graph_.value(id).data;
  if (!known.stored && known.enclosed == nullptr && data &&
      static_cast<double>(64 * data->size()) > setting_.large_work &&
      fits_doubles(Array(*data), data->dtype()))
    known.stored = Array(*data);
  return known.stored;
}

template <class Real>
bool Interpreter<Real>::has_specials(ValueId id) {
  const Array elements = stored(id);
  return elements ? !every(elements, [](double x) { return std::abs(x) < kInfinity; })
                  : value(id)->has_specials();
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
  allow_interruption();
  const ValueId result = node.results[0];
  if (const ValueId source = round_trip_source(graph_, node); source != kOmitted)
    return bind(result, value(source));
  if (!run_large(node)) run_kernel(node);
  if (forms.empty()) return;
  Enclosed<Real> any_form = *value(result);
  for (const Formula& form : forms) {
    any_form.include(*run_part(graph_of(form, graph_, graph_.type(result).shape), form.operands,
                               contract_within(form, setting_.contract), false)[0]);
  }
  bind(result, share(std::move(any_form)));
}

template <class Real>
bool Interpreter<Real>::run_large(const Node& node) {
  const ValueId result = node.results[0];
  if constexpr (std::is_same_v<Real, double>) {
    if (std::optional<Enclosed<double>> product = large_product(*this, node)) {
      bind(result, share(std::move(*product)));
      return true;
    }
  }
  if (!node.has_operand(0) || !stored(node.operands[0])) return false;
  const Call call = graph_.call(node);
  // A half may be flushed before it is cast, which only its enclosure shows.
  if (!only_moves(call) || node.op.is(Op::Cast)) return false;
  std::vector<Array> operands{stored(node.operands[0])};
  if (call.has(1)) {
    const std::vector<Int>& indices = value(node.operands[1])->ints;
    if (!std::ranges::all_of(indices, &Int::is_single)) return false;
    operands.push_back(Array::made(call.shape(1), [&](double* to) {
      for (const Int& index : indices) *to++ = static_cast<double>(index.exact);
    }));
  }
  slot(result) = {nullptr, moved(call, operands, graph_.type(result).shape)};
  return true;
}

template <class Real>
void Interpreter<Real>::run_kernel(const Node& node) {
  const auto* kernel = node.op.def().is_composite() ? kernels<Real>().find(node.op.def())
                                                    : &kernels<Real>().at(node.op.def());
  if (const auto* simple = std::get_if<TaskKernel<Real>>(kernel)) {
    const Call call = graph_.call(node);
    return bind(node.results[0], share((*simple)(task_for(node, call))));
  }
  const SharedResults<Real> results =
      kernel != nullptr ? std::get<NodeKernel<Real>>(*kernel)(*this, node) : run_composite(node);
  for (size_t i = 0; i < results.size(); ++i) bind(node.results[i], results[i]);
}

template <class Real>
auto Interpreter<Real>::run_composite(const Node& node) -> std::vector<Shared> {
  const OpDef& def = node.op.def();
  const bool traps = setting_.traps_overflow || def.overflow == Overflow::Undefined;
  const Graph expansion = expansion_of(graph_, node);
  std::vector<Shared> results =
      run_part(expansion, node.operands, contract_inside(def, setting_.contract), traps);
  if (const CompositeRule<Real> rule = composite_rule<Real>(node.op, setting_.contract)) {
    const Call call = graph_.call(node);
    Enclosed<Real> widened = *results[0];
    rule(task_for(node, call), widened);
    results[0] = share(std::move(widened));
  }
  return results;
}

template <class Real>
auto Interpreter<Real>::run_part(const Graph& part, const ValueIds& operands,
                                 const Contract& contract, bool traps_overflow)
    -> std::vector<Shared> {
  Interpreter inner(part, {contract, traps_overflow, setting_.large_work});
  auto input = part.inputs().begin();
  for (const ValueId id : operands) {
    if (id == kOmitted) continue;
    if (!stored(id)) value(id);
    inner.slot(*input++) = slot(id);
  }
  inner.run_all();
  std::vector<Shared> results;
  for (const ValueId id : part.outputs()) results.push_back(inner.value(id));
  return results;
}

template <class Real>
void Interpreter<Real>::run_all(const std::function<void(const Node&)>& after,
                                const std::function<bool(const Node&)>& is_wanted) {
  const Lifetimes lifetimes(graph_, setting_.contract, Lifetimes::Gradients::ReadValues);
  for (size_t position = 0; position < graph_.nodes().size(); ++position) {
    const Node& node = graph_.nodes()[position];
    if (!is_wanted || is_wanted(node)) {
      run(node, lifetimes.forms[position]);
      if (after) after(node);
    }
    for (const ValueId id : lifetimes.expiring[position]) slot(id) = {};
  }
}

template class Interpreter<double>;
template class Interpreter<Precise>;

}  // namespace tgauge::reference
