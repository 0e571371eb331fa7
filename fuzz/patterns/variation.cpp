#include "fuzz/patterns/variation.h"

#include <algorithm>
#include <map>

#include "fuzz/patterns/patterns.h"
#include "fuzz/rules/rules.h"
#include "ir/base/error.h"

namespace tgauge::patterns {
namespace {

constexpr int kTries = 6;

/// One node as it is about to be added again.
struct Site {
  Operation op;
  Wires operands;
};

/// Throws an `InputError` where it doesn't apply.
using Change = void (*)(Draft&, Site&);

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

void change_attribute(Draft& draft, Site& site) {
  const OpDef& def = site.op.def();
  require(!def.attrs.empty(), "the op has no attribute");
  const AttrSpec& spec = def.attrs[draft.choose.below(std::ssize(def.attrs))];
  const int64_t rank = site.operands.front().rank();
  Attrs attrs = site.op.attrs();
  Attr& value = attrs[std::string(spec.name)];
  // What a window or a resize may be given is only safe as their rules draw it, all together.
  require(def.family != Family::Window || spec.name == "count_include_pad", "it is tied to others");
  require(def.id != Op::Resize && spec.name != "stash_type", "it is tied to others");
  require(def.id != Op::Cast || spec.name == "to", "the others are for narrow dtypes");
  require(
      spec.name != kFound && (spec.kind != AttrKind::Real || site.op.find(spec.name) != nullptr),
      "it has no value to vary");
  switch (spec.kind) {
    case AttrKind::Flag: value = site.op.flag(spec.name) ? 0 : 1; break;
    case AttrKind::Choice: value = std::string(draft.choose.one_of(spec.choices)); break;
    case AttrKind::Real:
      value = site.op.real(spec.name) * draft.choose.one_of({2.0, 0.5, 1.01});
      break;
    case AttrKind::DType:
      value = std::string(to_string(draft.choose.one_of(kAnyDType.members())));
      break;
    case AttrKind::Ints: value = other_list(draft, spec.name, site.op.ints(spec.name), rank); break;
    default:
      require(spec.name == "axis" && rank > 0, "only an axis can be drawn again");
      value = draft.any_axis(site.operands.front());
  }
  site.op = Operation(def, std::move(attrs));
}

void change_op(Draft& draft, Site& site) {
  static const std::vector<OpList> siblings = {
      {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Max},
      {Op::ReduceMean, Op::ReduceSum, Op::ReduceMax},
      {Op::Tanh, Op::Erf, Op::Sigmoid, Op::Sqrt, Op::Exp, Op::Relu},
      {Op::Softmax, Op::LogSoftmax}};
  const auto group = std::ranges::find_if(
      siblings, [&](const OpList& ops) { return is_among(site.op.id(), ops); });
  require(group != siblings.end(), "the op has no sibling");
  site.op = Operation(draft.choose.one_of(*group), site.op.attrs());
}

void swap_operands(Draft& /*draft*/, Site& site) {
  Wires& operands = site.operands;
  require(operands.size() == 2 || site.op.is(Op::Where), "the operands have different jobs");
  require(site.op.def().early_scalar_attrs.empty(), "the second must be a scalar");
  require(site.op.def().auxiliary_operands.empty() || operands.size() == 3, "they have other jobs");
  std::swap(operands[operands.size() - 1], operands[operands.size() - 2]);
}

void change_operand(Draft& draft, Site& site) {
  Wire& operand = some_operand(draft, site, false);
  operand = draft.exactly(operand.type());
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
                          : weights(draft, operand, shape, Domain::Positive);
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
  operand = then_one_of(draft, operand, {Op::Cast}).cast(own);
}

void add_consumer(Draft& draft, Site& site) {
  const Wire& operand = some_operand(draft, site, false);
  require(draft.graph().producer(operand.id()) != nullptr, "an input is no part of the pattern");
  if (draft.choose.chance(0.6) || !draft.expose(operand))
    then_one_of(draft, operand, {Op::Neg, Op::Abs, Op::Add, Op::Transpose, Op::Identity});
}

constexpr std::array kChanges = {
    change_attribute, change_attribute, change_attribute,     change_op,       swap_operands,
    swap_operands,    change_operand,   change_constant,      change_constant, change_rank,
    change_rank,      free_constant,    detour_through_dtype, add_consumer,    add_consumer};

/// The nodes and values that a rule has added, taken out of the graph so that they can go back in.
class Fragment {
 public:
  Fragment(const Graph& graph, size_t first_value)
      : first_value_(first_value),
        values_(graph.values().begin() + static_cast<ptrdiff_t>(first_value),
                graph.values().end()) {
    std::ranges::copy_if(graph.nodes(), std::back_inserter(nodes_), [&](const Node& node) {
      return index_of(node.results.front()) >= first_value;
    });
  }

  int64_t size() const { return std::ssize(nodes_); }

  /// Puts the nodes back, with `change` made to the one at `position`, if there is one.
  void rebuild(Draft& draft, int64_t position = -1, Change change = nullptr) {
    draft.take_back(first_value_);
    copies_.clear();
    for (int64_t i = 0; i < size(); ++i) {
      const Node& node = nodes_[i];
      Site site{node.op};
      for (const ValueId id : node.operands) site.operands.push_back(copy_of(draft, id));
      if (i == position) change(draft, site);
      const Wires results = add(draft, site, node.results.size());
      for (size_t r = 0; r < results.size(); ++r) copies_[node.results[r]] = results[r];
    }
  }

  static Wires add(Draft& draft, const Site& site, size_t count) {
    ValueIds operands;
    for (const Wire& operand : site.operands) operands.push_back(operand.id());
    Wires results;
    for (const ValueId id :
         draft.builder().add(site.op, operands, {std::vector<std::string>(count)}))
      results.push_back(draft.wire(id));
    return results;
  }

 private:
  Wire copy_of(Draft& draft, ValueId id) {
    if (id == kOmitted || index_of(id) < first_value_) return draft.wire(id);
    if (!copies_.contains(id)) {
      const Value& leaf = values_[index_of(id) - first_value_];
      copies_[id] = leaf.role == Role::Input ? draft.input(*leaf.data) : draft.constant(*leaf.data);
    }
    return copies_[id];
  }

  size_t first_value_;
  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::map<ValueId, Wire> copies_;
};

}  // namespace

void vary(Draft& draft, size_t first_value) {
  Fragment fragment(draft.graph(), first_value);
  if (fragment.size() == 0) return;
  for (int tries = 0; tries < kTries; ++tries) {
    try {
      const int64_t position = draft.choose.below(fragment.size());
      return fragment.rebuild(draft, position, draft.choose.one_of(kChanges));
    } catch (const InputError&) {
      continue;
    }
  }
  fragment.rebuild(draft);
}

void add_twin(Draft& draft) {
  const Node node = draft.graph().nodes().back();
  Site site{node.op};
  for (const ValueId id : node.operands) site.operands.push_back(draft.wire(id));
  if (!draft.choose.chance(0.15)) {
    const bool by_attribute =
        !node.op.def().attrs.empty() && node.op.bodies().empty() && !draft.choose.chance(0.25);
    (by_attribute ? change_attribute : draft.choose.one_of({change_constant, swap_operands}))(draft,
                                                                                              site);
  }
  const Wire twin = Fragment::add(draft, site, node.results.size()).front();
  // Compilers don't merge outputs, so the two meet in another node.
  const Wire first = draft.wire(node.results.front());
  if (twin.type() != first.type() || !includes(draft, 0.8)) return;
  if (twin.rank() > 0 && draft.choose.chance(0.3)) {
    first.then(Op::Concat, {twin}, {{"axis", 0}});
  } else {
    first.then(twin.dtype() == DType::Bool ? Op::Xor : Op::Add, {twin});
  }
}

}  // namespace tgauge::patterns
