#include "fuzz/mutation/changes.h"

#include <algorithm>

#include "fuzz/patterns/patterns.h"
#include "fuzz/rules/rules.h"
#include "ir/base/error.h"
#include "ir/ops/siblings.h"

namespace tgauge::mutation {
namespace {

Wire& some_operand(Draft& draft, Site& site, bool constant) {
  std::vector<Wire*> fitting;
  for (Wire& operand : site.operands) {
    if (operand && (draft.graph().constant(operand.id()) != nullptr) == constant)
      fitting.push_back(&operand);
  }
  require(!fitting.empty(), "the node has no such operand");
  return *draft.choose.one_of(fitting);
}

Attr other_list(Draft& draft, std::string_view name, Ints list, int64_t rank) {
  require(rank > 0, "a scalar has no axes");
  if (name == "axes" && draft.choose.chance(0.7)) return rules::some_axes(draft, rank);
  require(!list.empty(), "there is no entry to change");
  if (name == "perm" || draft.choose.chance(0.3)) {
    draft.choose.shuffle(list);
  } else {
    const int nudge = draft.choose.one_of({1, -1});
    int64_t& entry = list[draft.choose.below(std::ssize(list))];
    // A slice's bound may be the largest integer, and then goes round to the other end.
    entry = static_cast<int64_t>(Wide{entry} + nudge);
  }
  return list;
}

void change_op(Draft& draft, Site& site) {
  const OpList siblings = siblings_of(site.op.id());
  // A pool's attributes are only safe as its own rule draws them.
  require(!siblings.empty() && site.op.def().family != Family::Window, "the op has no sibling");
  site.op = as_sibling(site.op, draft.choose.one_of(siblings));
}

void change_operand(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, false);
  operand = draft.exactly(operand.type());
}

/// The same elements with more axes or along another one, or many where there was one.
void change_rank(Draft& draft, Site& site) {
  require(site.op.def().family == Family::Elementwise, "only these ops broadcast freely");
  Wire& operand = some_operand(draft, site, true);
  const Shape other = some_operand(draft, site, false).shape();
  const Tensor old = draft.graph().data(operand.id());
  Shape shape = old.shape();
  if (draft.choose.chance(0.4)) {
    shape.insert(shape.begin(), draft.choose.between(1, std::ssize(other) + 1), 1);
  } else if (old.size() > 1) {
    shape.push_back(1);
    if (draft.choose.chance(0.5)) draft.choose.shuffle(shape);
  } else {
    shape = draft.part_of(other);
    const bool keeps_value = old.size() == 1 && draft.choose.chance(0.5);
    operand = keeps_value ? draft.constant(Tensor::repeating(old, shape))
                          : patterns::weights(draft, operand, shape, Domain::Positive);
    return;
  }
  operand = draft.constant(old.reshaped(shape));
}

void free_constant(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, true);
  operand = draft.input(draft.graph().data(operand.id()));
}

void detour_through_dtype(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, false);
  const DType own = operand.dtype();
  operand = patterns::then_one_of(draft, operand, {Op::Cast}).cast(own);
}

void add_consumer(Draft& draft, Site& site) {
  const Wire& operand = some_operand(draft, site, false);
  require(draft.graph().producer(operand.id()) != nullptr, "an input is no part of the pattern");
  if (draft.choose.chance(0.6) || !draft.expose(operand))
    patterns::then_one_of(draft, operand, {Op::Neg, Op::Abs, Op::Add, Op::Transpose, Op::Identity});
}

void freeze_input(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, false);
  require(site.operands.size() > 1 && draft.graph().producer(operand.id()) == nullptr,
          "only an input has elements to freeze");
  operand = draft.constant(draft.graph().data(operand.id()));
}

void use_operand_twice(Draft& draft, Site& site) {
  const Wire from = some_operand(draft, site, false);
  Wire& to = site.operands[draft.choose.below(std::ssize(site.operands))];
  require(to && to.id() != from.id() && to.type() == from.type(), "it can't take that place");
  require(site.op.def().family != Family::Quantised, "a scale must stay positive");
  to = from;
}

void drop_optional_operand(Draft& draft, Site& site) {
  const Arity arity = site.op.def().operands;
  require(std::ssize(site.operands) > arity.least, "the node needs all its operands");
  const auto dropped =
      site.operands.begin() + draft.choose.between(arity.least, std::ssize(site.operands) - 1);
  if (arity.most == Arity::kAny) {
    site.operands.erase(dropped);
  } else {
    *dropped = Wire();
  }
}

/// A node that a matcher may look through.
void interpose_node(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, draft.choose.chance(0.2));
  require(site.op.def().family != Family::Quantised, "a scale must stay positive");
  operand = patterns::then_same_shape(draft, operand);
}

/// What a window or a resize may be given is only safe as their rules draw it, all together.
bool is_tied_to_others(const OpDef& op, const AttrSpec& spec) {
  if (op.family == Family::Window) return spec.name != "count_include_pad";
  if (op.id == Op::Cast) return spec.name != "to";
  return op.id == Op::Resize || spec.name.ends_with("_type") || spec.name == kFound;
}

Attr other_value(Draft& draft, const Site& site, const AttrSpec& spec) {
  Choices& choose = draft.choose;
  const Wire& x = site.operands.front();
  if (spec.kind == AttrKind::Ints)
    return other_list(draft, spec.name, site.op.ints(spec.name), x.rank());
  if (spec.kind == AttrKind::Choice) return std::string(choose.one_of(spec.choices));
  if (spec.kind == AttrKind::DType)
    return std::string(to_string(choose.one_of(kAnyDType.members())));
  if (spec.name == "axis" && x.rank() > 0) return draft.any_axis(x);
  require(site.op.find(spec.name) != nullptr, "it has no value to vary");
  if (spec.kind == AttrKind::Flag) return site.op.flag(spec.name) ? 0 : 1;
  if (spec.kind == AttrKind::Real) return site.op.real(spec.name) * choose.one_of({2.0, 0.5, 1.01});
  require(spec.kind == AttrKind::Int, "only its rule can draw it");
  // ONNX seldom says what a negative count means.
  const int64_t old = site.op.integer(spec.name);
  return old > 0 && (old == INT64_MAX || choose.chance(0.5)) ? old - 1 : old + 1;
}

}  // namespace

void change_attribute(Draft& draft, Site& site) {
  const OpDef& op = site.op.def();
  require(!op.attrs.empty() && !site.operands.empty(), "the op has no attribute");
  const AttrSpec& spec = op.attrs[draft.choose.below(std::ssize(op.attrs))];
  if (is_tied_to_others(op, spec)) return redraw(draft, site);
  Attrs attrs = site.op.attrs();
  const std::string name(spec.name);
  if (!spec.required && attrs.contains(name) && draft.choose.chance(0.15)) {
    attrs.erase(name);
  } else {
    attrs[name] = other_value(draft, site, spec);
  }
  require(attrs != site.op.attrs(), "the same value was drawn");
  site.op = Operation(op, std::move(attrs));
}

void change_constant(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, true);
  const Tensor old = draft.graph().data(operand.id());
  std::vector<double> values = old.reals();
  require(!values.empty(), "the constant is empty");
  double& value = values[draft.choose.below(std::ssize(values))];
  const double nudged =
      is_float(old.dtype()) ? value * draft.choose.one_of({1.001, 0.95}) : value + 1;
  const bool is_scale = site.op.def().family == Family::Quantised && is_float(old.dtype());
  const double other = is_scale ? value / 2 : draw_notable(draft.choose, old.dtype(), Domain::Any);
  value = draft.choose.one_of({nudged, value * 2, is_scale ? nudged : -value, other});
  if (!is_float(old.dtype())) {
    value = std::clamp(value, static_cast<double>(lowest(old.dtype())) / 2,
                       static_cast<double>(highest(old.dtype())) / 2);
  }
  operand = draft.constant(Tensor::from_reals(old.type(), values));
}

void swap_operands(Draft& /*draft*/, Site& site) {
  Wires& operands = site.operands;
  require(operands.size() == 2 || site.op.is(Op::Where), "the operands have different jobs");
  require(site.op.def().early_scalar_attrs.empty(), "the second must be a scalar");
  require(site.op.def().auxiliary_operands.empty() || operands.size() == 3, "they have other jobs");
  std::swap(operands[operands.size() - 1], operands[operands.size() - 2]);
}

Change any_change(Choices& choose) {
  static const std::vector<std::pair<Change, double>> changes = {
      {change_attribute, 6}, {redraw, 2},
      {change_op, 1},        {swap_operands, 2},
      {change_operand, 1},   {use_operand_twice, 0.7},
      {change_constant, 2},  {change_rank, 2},
      {free_constant, 1},    {freeze_input, 0.7},
      {interpose_node, 0.5}, {detour_through_dtype, 0.5},
      {add_consumer, 2},     {drop_optional_operand, 1}};
  std::vector<double> weights(changes.size());
  std::ranges::transform(changes, weights.begin(), &std::pair<Change, double>::second);
  return changes[choose.weighted(weights)].first;
}

}  // namespace tgauge::mutation
