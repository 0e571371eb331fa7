#include "lowering/loops/expr.h"

#include <array>
#include <cmath>

namespace tgauge::loops {

std::string_view to_string(Opcode opcode) {
  constexpr std::array kNames = {
      "+",   "-",   "*",    "/",    "%",    "pow",  "min",   "max",       "&",     "^",   "<<",
      ">>",  "==",  "<",    "<=",   "neg",  "abs",  "floor", "roundeven", "sqrt",  "exp", "log",
      "sin", "cos", "atan", "asin", "acos", "tanh", "erf",   "cast",      "select"};
  static_assert(kNames.size() == static_cast<size_t>(Opcode::Select) + 1);
  return kNames[static_cast<size_t>(opcode)];
}

size_t operand_count(Opcode opcode) {
  if (opcode == Opcode::Select) return 3;
  return opcode < Opcode::Neg ? 2 : 1;
}

Expr::Expr(DType dtype, ExprNode node)
    : dtype_(dtype), node_(std::make_shared<const ExprNode>(std::move(node))) {}

int64_t Affine::coefficient(const LoopId& loop) const {
  const auto found = coefficients.find(loop);
  return found == coefficients.end() ? 0 : found->second;
}

Affine Affine::plus(const Affine& other, int64_t times) const {
  Affine sum = *this;
  sum.constant += other.constant * times;
  for (const auto& [loop, coefficient] : other.coefficients) {
    const auto term = sum.coefficients.try_emplace(loop, 0).first;
    term->second += coefficient * times;
    if (term->second == 0) sum.coefficients.erase(term);
  }
  return sum;
}

Expr literal(const Tensor& data) {
  if (is_float(data.dtype())) return {data.dtype(), {Real{data.real(0)}}};
  return {data.dtype(), {Integer{static_cast<int64_t>(data.integer(0))}}};
}

Expr literal(DType dtype, double value) {
  if (is_float(dtype)) return {dtype, {Real{value}}};
  return {dtype, {Integer{static_cast<int64_t>(value)}}};
}

Expr index(int64_t value) { return index(Affine{.constant = value}); }

Expr index(Affine form) { return {DType::I64, {std::move(form)}}; }

Expr counter(const LoopId& loop) { return index(Affine{.coefficients = {{loop, 1}}}); }

Expr identity_of(Opcode combine, DType dtype) {
  if (combine == Opcode::Add) return literal(dtype, 0);
  if (combine == Opcode::Mul) return literal(dtype, 1);
  if (is_float(dtype)) return literal(dtype, combine == Opcode::Max ? -INFINITY : INFINITY);
  const Wide end = combine == Opcode::Max ? lowest(dtype) : highest(dtype);
  return {dtype, {Integer{static_cast<int64_t>(end)}}};
}

Expr compute(Opcode opcode, Exprs operands) {
  const DType dtype = is_comparison(opcode) ? DType::Bool : operands.back().dtype();
  return {dtype, {Apply{opcode, std::move(operands)}}};
}

Expr cast(const Expr& x, DType dtype) {
  return x.dtype() == dtype ? x : Expr(dtype, {Apply{Opcode::Cast, {x}}});
}

Expr select(const Expr& condition, const Expr& yes, const Expr& no) {
  return compute(Opcode::Select, {condition, yes, no});
}

Expr operator+(const Expr& a, const Expr& b) {
  const auto* left = a.as<Affine>();
  const auto* right = b.as<Affine>();
  if (left != nullptr && *left == Affine()) return b;
  return left != nullptr && right != nullptr ? index(left->plus(*right))
                                             : compute(Opcode::Add, {a, b});
}

Expr operator-(const Expr& a, const Expr& b) {
  const auto* left = a.as<Affine>();
  const auto* right = b.as<Affine>();
  return left != nullptr && right != nullptr ? index(left->plus(*right, -1))
                                             : compute(Opcode::Sub, {a, b});
}

Expr operator*(const Expr& a, int64_t factor) {
  const auto* form = a.as<Affine>();
  return form != nullptr ? index(Affine().plus(*form, factor)) : a * index(factor);
}

Expr all_of(const Exprs& conditions) {
  Expr all = conditions.front();
  for (size_t i = 1; i < conditions.size(); ++i) all = compute(Opcode::And, {all, conditions[i]});
  return all;
}

}  // namespace tgauge::loops
