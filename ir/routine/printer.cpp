#include <fmt/format.h>

#include <algorithm>

#include "ir/base/text.h"
#include "ir/routine/text.h"
#include "ir/routine/walk.h"

namespace tgauge::routine {
namespace {

bool is_truth(const Expr& expr, bool value) {
  return expr.form == ExprForm::Number && expr.dtype == DType::Bool && (expr.integer != 0) == value;
}

/// Whether it has its dtype of itself, where a bare number takes that of its place.
bool has_own_dtype(const Expr& expr) {
  if (expr.dtype == DType::Bool) return true;
  if (expr.form != ExprForm::Apply || expr.is(Op::Cast)) return expr.form != ExprForm::Number;
  return std::any_of(expr.operands.begin() + (expr.is(Op::Where) ? 1 : 0), expr.operands.end(),
                     has_own_dtype);
}

class ExprPrinter {
 public:
  explicit ExprPrinter(const Routine& routine) : routine_(routine) {}

  /// In brackets if it binds less tightly than `strength`. `is_typed` says that its place gives a
  /// bare number the right dtype.
  std::string text(const Expr& expr, int strength = 0, bool is_typed = true) const {
    if (expr.form == ExprForm::Counter) return routine_.counters[expr.id];
    if (expr.form == ExprForm::Number) {
      const std::string digits = value_of(expr).text(0);
      return is_typed || expr.dtype == DType::Bool ? digits : call(to_string(expr.dtype), digits);
    }
    if (expr.form == ExprForm::Element) {
      const std::string& name = routine_.tensors[expr.id].name;
      return expr.operands.empty() ? name : name + "[" + list(expr.operands, true) + "]";
    }
    if (expr.is(Op::Cast)) return call(to_string(expr.dtype), list(expr.operands, false));
    const auto [written, own] = operation(expr, is_typed);
    return own < strength ? call("", written) : written;
  }

 private:
  static std::string call(std::string_view name, const std::string& arguments) {
    return fmt::format("{}({})", name, arguments);
  }

  std::string list(const Exprs& exprs, bool is_typed) const {
    std::vector<std::string> parts;
    parts.reserve(exprs.size());
    for (const Expr& expr : exprs) parts.push_back(text(expr, 0, is_typed));
    return join(parts);
  }

  /// With how tightly it binds.
  std::pair<std::string, int> operation(const Expr& expr, bool is_typed) const {
    const Exprs& x = expr.operands;
    const Spelling& spelling = spelling_of(expr.op);
    const bool compares = spelling.strength == kComparisonStrength;
    is_typed = compares ? std::ranges::any_of(x, has_own_dtype) : is_typed || has_own_dtype(expr);
    const auto infix = [&](const Expr& a, std::string_view sign, const Expr& b, int strength) {
      return std::pair(fmt::format("{} {} {}", text(a, strength + (compares ? 1 : 0), is_typed),
                                   sign, text(b, strength + 1, is_typed)),
                       strength);
    };
    if (expr.is(Op::Where) && is_truth(x[2], false)) return infix(x[0], "and", x[1], kAndStrength);
    if (expr.is(Op::Where) && is_truth(x[1], true)) return infix(x[0], "or", x[2], kOrStrength);
    if (expr.is(Op::Equal) && is_truth(x[1], false))
      return {"not " + text(x[0], kNotStrength), kNotStrength};
    if (expr.is(Op::Neg)) {
      const std::string operand = text(x[0], kSignStrength + 1, is_typed);
      return {"-" + (x[0].form == ExprForm::Number ? call("", operand) : operand), kSignStrength};
    }
    if (spelling.strength == 0) return {call(spelling.text, list(x, is_typed)), kSignStrength + 1};
    return infix(x[0], spelling.text, x[1], spelling.strength);
  }

  const Routine& routine_;
};

std::string declaration(const Variable& tensor) {
  constexpr std::array kWords = {"in", "out", "var"};
  return fmt::format("{} {}: {}{}", kWords[static_cast<size_t>(tensor.kind)], tensor.name,
                     to_string(tensor.type.dtype),
                     tensor.type.shape.empty() ? "" : list_text(tensor.type.shape));
}

void add_lines(const Routine& routine, const Block& block, const std::string& indent,
               std::vector<std::string>& lines) {
  if (block.empty()) lines.push_back(indent + "pass");
  for (const Stmt& stmt : block) {
    lines.push_back(indent + heading_of(routine, stmt));
    const std::vector<const Block*> inner = blocks_of(stmt);
    if (!inner.empty()) add_lines(routine, *inner.front(), indent + "  ", lines);
    if (inner.size() < 2 || inner.back()->empty()) continue;
    lines.push_back(indent + "else:");
    add_lines(routine, *inner.back(), indent + "  ", lines);
  }
}

}  // namespace

std::string heading_of(const Routine& routine, const Stmt& stmt) {
  const ExprPrinter exprs(routine);
  if (const auto* local = stmt.as<Declare>()) return declaration(routine.tensors[local->tensor]);
  if (const auto* branch = stmt.as<Branch>()) return "if " + exprs.text(branch->condition) + ":";
  if (const auto* assign = stmt.as<Assign>())
    return exprs.text(assign->target) + (assign->adds ? " += " : " = ") + exprs.text(assign->value);
  const Loop& loop = std::get<Loop>(stmt.kind);
  std::string range = exprs.text(loop.to);
  if (loop.from != index(0) || loop.step != 1) range = exprs.text(loop.from) + ", " + range;
  if (loop.step != 1) range += fmt::format(", {}", loop.step);
  return fmt::format("for {} in range({}){}:", routine.counters[loop.counter], range,
                     loop.limit ? fmt::format(" limit {}", *loop.limit) : "");
}

std::string to_string(const Routine& routine) {
  std::vector<std::string> lines;
  for (const Kind kind : {Kind::In, Kind::Out}) {
    for (const size_t id : routine.tensors_of(kind))
      lines.push_back(declaration(routine.tensors[id]));
  }
  add_lines(routine, routine.body, "", lines);
  return join(lines, "\n");
}

}  // namespace tgauge::routine
