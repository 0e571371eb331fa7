#include "ir/routine/routine.h"

#include <algorithm>
#include <array>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::routine {
namespace {

using enum Op;

constexpr auto kSpellings = std::to_array<Spelling>({
    {Add, "+", 2, kNumbers, kSumStrength},
    {Sub, "-", 2, kNumbers, kSumStrength},
    {Mul, "*", 2, kNumbers, kProductStrength},
    {Div, "/", 2, kNumbers, kProductStrength},
    {Mod, "%", 2, kIntegers, kProductStrength},
    {Less, "<", 2, kNumbers, kComparisonStrength},
    {LessOrEqual, "<=", 2, kNumbers, kComparisonStrength},
    {Equal, "==", 2, kAnyDType, kComparisonStrength},
    {Neg, "-", 1, kFloats | kSigned, kSignStrength},
    {Min, "min", 2, kNumbers},
    {Max, "max", 2, kNumbers},
    {Abs, "abs", 1, kNumbers},
    {Floor, "floor", 1, kFloats},
    {Sqrt, "sqrt", 1, kFloats},
    {Exp, "exp", 1, kFloats},
    {Log, "log", 1, kFloats},
    {Sin, "sin", 1, kFloats},
    {Cos, "cos", 1, kFloats},
    {Atan, "atan", 1, kFloats},
    {Tanh, "tanh", 1, kFloats},
    {Erf, "erf", 1, kFloats},
    {Where, "select", 3, kAnyDType},
});

std::string unused_name(const Routine& routine, const std::string& wanted) {
  std::string name = wanted;
  for (int suffix = 2; std::ranges::count(routine.tensors, name, &Variable::name) > 0 ||
                       std::ranges::count(routine.counters, name) > 0;
       ++suffix) {
    name = fmt::format("{}_{}", wanted, suffix);
  }
  return name;
}

/// A list in braces would copy the trees.
template <class... Operands>
Expr apply_to(Op op, Operands... operands) {
  Exprs list;
  (list.push_back(std::move(operands)), ...);
  return apply(op, std::move(list));
}

}  // namespace

std::span<const Spelling> spellings() { return kSpellings; }

const Spelling& spelling_of(Op op) {
  const auto* found = std::ranges::find(kSpellings, op, &Spelling::op);
  invariant(found != kSpellings.end(), "a loop program has no such operation");
  return *found;
}

size_t Routine::add_tensor(std::string name, TensorType type, Kind kind) {
  name = unused_name(*this, name);
  tensors.push_back({std::move(name), std::move(type), kind});
  return tensors.size() - 1;
}

size_t Routine::add_counter(std::string name) {
  name = unused_name(*this, name);
  counters.push_back(std::move(name));
  return counters.size() - 1;
}

std::vector<size_t> Routine::tensors_of(Kind kind) const {
  std::vector<size_t> ids;
  for (size_t id = 0; id < tensors.size(); ++id) {
    if (tensors[id].kind == kind) ids.push_back(id);
  }
  return ids;
}

Expr Routine::element(size_t tensor, Exprs indices) const {
  const Variable& own = tensors[tensor];
  if (std::ssize(indices) != own.type.rank()) {
    reject("{} is {}, so it takes one index for each of its {} axes, not {}", own.name,
           to_string(own.type), own.type.rank(), indices.size());
  }
  for (Expr& position : indices) position = as_index(std::move(position));
  return {.form = ExprForm::Element,
          .dtype = own.type.dtype,
          .id = tensor,
          .operands = std::move(indices)};
}

Expr number(DType dtype, double value) {
  if (is_float(dtype)) return {.dtype = dtype, .real = nearest_in(dtype, value)};
  return {.dtype = dtype, .integer = Tensor::scalar(dtype, value).integer(0)};
}

Expr index(int64_t value) { return {.integer = value}; }

Expr counter(size_t id) { return {.form = ExprForm::Counter, .id = id}; }

Tensor value_of(const Expr& number) {
  if (is_float(number.dtype)) return Tensor::scalar(number.dtype, number.real);
  return Tensor::from_integers({number.dtype, {}}, {&number.integer, 1});
}

Expr apply(Op op, Exprs operands) {
  const Spelling& spelling = spelling_of(op);
  if (operands.size() != spelling.operands) {
    reject("{} takes {}, not {}", spelling.text,
           counted(static_cast<int64_t>(spelling.operands), "operand"), operands.size());
  }
  const DType dtype = operands.back().dtype;
  if (op == Where) {
    require(operands[0].dtype == DType::Bool, "a condition can't be {}; compare it with a number",
            to_string(operands[0].dtype));
  }
  const DType first = operands[op == Where ? 1 : 0].dtype;
  require(first == dtype, "{0} is given {1} and {2}; cast one, as in {1}(x)", spelling.text,
          to_string(first), to_string(dtype));
  if (!spelling.dtypes.contains(dtype)) {
    reject("{} doesn't take {}; cast to one of {}", spelling.text, to_string(dtype),
           to_string(spelling.dtypes));
  }
  return {.form = ExprForm::Apply,
          .dtype = spelling.strength == kComparisonStrength ? DType::Bool : dtype,
          .op = op,
          .operands = std::move(operands)};
}

Expr cast(Expr x, DType dtype) {
  if (x.dtype == dtype) return x;
  Expr converted{.form = ExprForm::Apply, .dtype = dtype, .op = Cast};
  converted.operands.push_back(std::move(x));
  return converted;
}

Expr as_index(Expr x) {
  require(kIntegers.contains(x.dtype), "an index or a bound can't be {}; cast it, as in i64(x)",
          to_string(x.dtype));
  return cast(std::move(x), DType::I64);
}

Expr select(Expr condition, Expr yes, Expr no) {
  return apply_to(Where, std::move(condition), std::move(yes), std::move(no));
}

Expr negation(Expr condition) {
  return apply_to(Equal, std::move(condition), number(DType::Bool, 0));
}

Expr operator+(Expr a, Expr b) { return apply_to(Add, std::move(a), std::move(b)); }
Expr operator-(Expr a, Expr b) { return apply_to(Sub, std::move(a), std::move(b)); }
Expr operator*(Expr a, Expr b) { return apply_to(Mul, std::move(a), std::move(b)); }
Expr operator/(Expr a, Expr b) { return apply_to(Div, std::move(a), std::move(b)); }
Expr operator<(Expr a, Expr b) { return apply_to(Less, std::move(a), std::move(b)); }

}  // namespace tgauge::routine
