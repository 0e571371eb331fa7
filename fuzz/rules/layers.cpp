#include "fuzz/rules/layers.h"

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"

namespace tgauge::rules {
namespace {

InputMode mode_of(const Draft& draft) {
  return draft.plan().mode == InputMode::Special ? InputMode::Ordinary : draft.plan().mode;
}

Tensor first_output(const Graph& graph) {
  return fast_expectations(graph, Contract()).front().rounded();
}

}  // namespace

Layer::Layer(Draft& draft, const OpDef& op, const Need& need)
    : choose(draft.choose), x(draft.operand(op, need)), dims(x.shape()), draft_(draft), op_(op) {
  // A fresh operand only has the right rank, but a small one often fits.
  if (need.fits != nullptr && !need.fits(dims)) {
    for (int64_t& length : dims) length = choose.between(1, 4);
    require(need.fits(dims), "the operand has the wrong shape");
    x = draft.input(draw_tensor(choose, {x.dtype(), dims}, mode_of(draft), need.domain));
  }
  if (draft.plan().mode == InputMode::Special && is_float(x.dtype()))
    x = draft.input(draw_tensor(choose, x.type(), InputMode::Ordinary, need.domain));
}

Wire Layer::weights(const Shape& shape, Domain domain) const {
  require(element_count(shape) <= (4 * draft_.room()) + 256, "an operand is too large");
  return draft_.parameter(draw_tensor(choose, {x.dtype(), shape}, mode_of(draft_), domain));
}

Wire Layer::steps(const Shape& shape, int64_t least, int64_t most, double step) const {
  Reals values = draw_integers(choose, {DType::I64, shape}, least, most).reals();
  for (double& value : values) value *= step;
  return draft_.parameter(Tensor::from_reals({x.dtype(), shape}, values));
}

Wire Layer::integers(DType dtype, const Shape& shape, int64_t least, int64_t most) const {
  return draft_.parameter(draw_integers(choose, {dtype, shape}, least, most));
}

int64_t Layer::divisor(int64_t total) const {
  Ints divisors;
  for (int64_t each = 1; each <= std::min<int64_t>(total, 8); ++each) {
    if (total % each == 0) divisors.push_back(each);
  }
  return choose.one_of(divisors);
}

void Layer::vary(const Names& names) {
  for (const std::string_view name : names) maybe_set(draft_, op_, attrs, name);
}

void Layer::maybe(const std::string& name, const std::vector<Attr>& values) {
  if (has_opset(op_.attr_named(name).since) && choose.chance(0.4))
    attrs[name] = choose.one_of(values);
}

void Layer::add_all(const Wires& others, int64_t results) const {
  ValueIds operands{x.id()};
  for (const Wire& other : others) operands.push_back(other.id());
  Attrs own = attrs;
  if (op_.count != nullptr) {
    std::vector<std::optional<Tensor>> values;
    for (const ValueId id : operands) {
      values.emplace_back();
      if (id != kOmitted)
        values.back() = first_output(cone_of(draft_.graph(), {id}, UnusedInputs::Drop));
    }
    own[kFound] =
        static_cast<int64_t>(first_output(count_of(Operation(op_, attrs), values)).integer(0));
  }
  draft_.builder().add(Operation(op_, std::move(own)), std::move(operands),
                       {std::vector<std::string>(results)});
}

}  // namespace tgauge::rules
