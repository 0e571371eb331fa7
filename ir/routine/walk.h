#pragma once

#include <type_traits>
#include <vector>

#include "ir/routine/routine.h"

/// Going through a routine. Each function gives changeable parts of a changeable tree.
namespace tgauge::routine {

template <class Like, class Part>
using PartOf = std::conditional_t<std::is_const_v<Like>, const Part, Part>;

/// Its own expressions, and not those of the statements in it. An assignment's target is the first.
template <class AnyStmt>
auto exprs_of(AnyStmt& stmt) -> std::vector<PartOf<AnyStmt, Expr>*> {
  if (auto* assign = stmt.template as<Assign>()) return {&assign->target, &assign->value};
  if (auto* loop = stmt.template as<Loop>()) return {&loop->from, &loop->to};
  if (auto* branch = stmt.template as<Branch>()) return {&branch->condition};
  return {};
}

/// The expressions that it evaluates: a target's indices, but not the target.
template <class AnyStmt>
auto reads_of(AnyStmt& stmt) -> std::vector<PartOf<AnyStmt, Expr>*> {
  auto* assign = stmt.template as<Assign>();
  if (assign == nullptr) return exprs_of(stmt);
  std::vector reads{&assign->value};
  for (auto& position : assign->target.operands) reads.push_back(&position);
  return reads;
}

template <class AnyStmt>
auto blocks_of(AnyStmt& stmt) -> std::vector<PartOf<AnyStmt, Block>*> {
  if (auto* loop = stmt.template as<Loop>()) return {&loop->body};
  if (auto* branch = stmt.template as<Branch>()) return {&branch->body, &branch->otherwise};
  return {};
}

/// A statement comes before those in it.
template <class AnyBlock, class Visit>
void for_each_stmt(AnyBlock& block, const Visit& visit) {
  for (auto& stmt : block) {
    visit(stmt);
    for (auto* inner : blocks_of(stmt)) for_each_stmt(*inner, visit);
  }
}

/// An expression comes after its parts.
template <class AnyExpr, class Visit>
void for_each_part(AnyExpr& expr, const Visit& visit) {
  for (auto& operand : expr.operands) for_each_part(operand, visit);
  visit(expr);
}

/// All parts of the expressions that it evaluates.
template <class AnyStmt, class Visit>
void for_each_read_part(AnyStmt& stmt, const Visit& visit) {
  for (auto* read : reads_of(stmt)) for_each_part(*read, visit);
}

/// All parts of all expressions, targets included.
template <class AnyBlock, class Visit>
void for_each_expr(AnyBlock& block, const Visit& visit) {
  for_each_stmt(block, [&](auto& stmt) {
    for (auto* expr : exprs_of(stmt)) for_each_part(*expr, visit);
  });
}

template <class Wanted>
bool has_part(const Expr& expr, const Wanted& wanted) {
  bool found = false;
  for_each_part(expr, [&](const Expr& part) { found = found || wanted(part); });
  return found;
}

inline void substitute(Block& block, size_t counter, const Expr& value) {
  for_each_expr(block, [&](Expr& part) {
    if (part.form == ExprForm::Counter && part.id == counter) part = value;
  });
}

}  // namespace tgauge::routine
