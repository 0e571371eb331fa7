#include "lowering/loops/expr.h"

#include <array>

namespace tgauge::loops {
namespace {

Expr affine(Affine form) { return {DType::I64, {std::move(form)}}; }

}  // namespace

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

int64_t Affine::coefficient(LoopId loop) const {
  const auto found = coefficients.find(loop);
  return found == coefficients.end() ? 0 : found->second;
}

Affine Affine::plus(const Affine& other, int64_t times) const {
  Affine sum = *this;
  sum.constant += other.constant * times;
  for (const auto& [loop, coefficient] : other.coefficients) {
    sum.coefficients[loop] += coefficient * times;
    if (sum.coefficients[loop] == 0) sum.coefficients.erase(loop);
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

Expr index(int64_t value) { return affine({.constant = value}); }

Expr counter(LoopId loop) { return affine({.coefficients = {{loop, 1}}}); }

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
  return left != nullptr && right != nullptr ? affine(left->plus(*right))
                                             : compute(Opcode::Add, {a, b});
}

Expr operator-(const Expr& a, const Expr& b) {
  const auto* left = a.as<Affine>();
  const auto* right = b.as<Affine>();
  return left != nullptr && right != nullptr ? affine(left->plus(*right, -1))
                                             : compute(Opcode::Sub, {a, b});
}

Expr operator*(const Expr& a, int64_t factor) {
  const auto* form = a.as<Affine>();
  return form != nullptr ? affine(Affine().plus(*form, factor)) : a * index(factor);
}

}  // namespace tgauge::loops
