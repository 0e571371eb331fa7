#include "reduce/anonymise/programs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/routine/walk.h"
#include "reduce/anonymise/rules.h"

namespace tgauge::anonymising {
namespace {

using namespace routine;

/// Whether it is made of counters, whole numbers and position tensors alone.
bool is_made_of_positions(const Expr& expr, const std::set<size_t>& positions) {
  if (expr.form == ExprForm::Element) return positions.contains(expr.id);
  return !is_float(expr.dtype) && std::ranges::all_of(expr.operands, [&](const Expr& operand) {
    return is_made_of_positions(operand, positions);
  });
}

/// A guard such as `i + 1 < 8`.
bool compares_positions(const Expr& expr, const std::set<size_t>& positions) {
  return (expr.is(Op::Less) || expr.is(Op::LessOrEqual) || expr.is(Op::Equal)) &&
         is_made_of_positions(expr, positions);
}

/// `visit` is told of each part whether it decides on a position.
template <class AnyExpr, class Visit>
void visit_parts(AnyExpr& expr, bool is_position, const std::set<size_t>& positions,
                 const Visit& visit) {
  const bool are_positions =
      is_position || expr.form == ExprForm::Element || compares_positions(expr, positions);
  for (auto& operand : expr.operands) visit_parts(operand, are_positions, positions, visit);
  visit(expr, is_position);
}

template <class AnyBlock, class Visit>
void visit_block(AnyBlock& body, const std::set<size_t>& positions, const Visit& visit) {
  for_each_stmt(body, [&](auto& stmt) {
    const auto* assign = stmt.template as<Assign>();
    const bool is_position = stmt.template as<Loop>() != nullptr ||
                             (assign != nullptr && positions.contains(assign->target.id));
    for (auto* expr : exprs_of(stmt)) visit_parts(*expr, is_position, positions, visit);
  });
}

}  // namespace

std::set<size_t> position_tensors(const Routine& program) {
  std::set<size_t> positions;
  for (size_t before = SIZE_MAX; before != positions.size();) {
    before = positions.size();
    visit_block(program.body, positions, [&](const Expr& part, bool is_position) {
      if (is_position && part.form == ExprForm::Element) positions.insert(part.id);
    });
  }
  return positions;
}

bool is_plain_loop_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("oi") + 1);
  return (name.size() == 2 || name.size() == 3) && name[0] >= 'a' && name[0] <= 'z' &&
         name.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

PlainProgram redrawn(Routine program, CounterNames& counters, Random& random) {
  PlainProgram plain;
  visit_block(program.body, position_tensors(program), [&](Expr& part, bool is_position) {
    if (part.form != ExprForm::Number || part.dtype == DType::Bool) return;
    const Tensor old = value_of(part);
    if (is_position) {
      plain.positions.insert(old.text(0));
    } else if (is_common_number(old) || !std::isfinite(old.real(0))) {
      plain.common_numbers.insert(old.text(0));
    } else if (is_float(part.dtype)) {
      part.real = redrawn(old, random).real(0);
    } else {
      part.integer = redrawn(old, random).integer(0);
    }
  });
  for (std::string& name : program.counters) {
    if (!is_plain_loop_name(name))
      name = counters.try_emplace(name, "loop" + std::to_string(counters.size())).first->second;
  }
  for (const auto& [name, type, kind] : std::exchange(program.tensors, {}))
    program.add_tensor("t" + std::to_string(program.tensors.size()), type, kind);
  plain.program = std::move(program);
  return plain;
}

}  // namespace tgauge::anonymising
