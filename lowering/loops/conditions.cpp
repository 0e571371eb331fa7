#include "lowering/loops/conditions.h"

#include <algorithm>

#include "lowering/loops/traversal.h"

namespace tgauge::loops {
namespace {

bool is_same(const Expr& a, const Expr& b);

struct Same {
  bool operator()(const Integer& a, const Integer& b) const { return a.value == b.value; }
  bool operator()(const Real& a, const Real& b) const { return a.value == b.value; }
  bool operator()(const Affine& a, const Affine& b) const { return a == b; }
  bool operator()(const Element& a, const Element& b) const {
    return a.buffer == b.buffer && std::ranges::equal(a.indices, b.indices, is_same);
  }
  bool operator()(const Apply& a, const Apply& b) const {
    return a.opcode == b.opcode && std::ranges::equal(a.operands, b.operands, is_same);
  }
  bool operator()(const auto& /*a*/, const auto& /*b*/) const { return false; }
};

bool is_same(const Expr& a, const Expr& b) {
  return a.dtype() == b.dtype() && std::visit(Same(), a.node().kind, b.node().kind);
}

bool may_change(const Program& program, const Expr& expr, const Block& block) {
  bool changes = false;
  for_each_part(expr, [&](const Expr& part) {
    const auto* read = part.as<Element>();
    if (read == nullptr || program.storage_of(read->buffer).role != Role::Result) return;
    changes = changes || std::ranges::any_of(accesses_in(block), [&](const Access& access) {
                return access.writes() && program.buffer(access.buffer()).storage ==
                                              program.buffer(read->buffer).storage;
              });
  });
  return changes;
}

bool is_invariant(const Program& program, const Expr& expr, const For& loop) {
  return !uses_counter(expr, loop.id) && !may_change(program, expr, loop.body);
}

const If* only_branch_in(const For& loop) {
  return loop.body.size() == 1 ? loop.body.front().as<If>() : nullptr;
}

Stmt turned_inside_out(const Program& program, For loop) {
  const If* branch = only_branch_in(loop);
  if (branch == nullptr || !is_invariant(program, branch->condition, loop))
    return {std::move(loop)};
  return {If{branch->condition, {turned_inside_out(program, loop.around(branch->body))}}};
}

/// Joins it to a branch on the same condition before it.
void append(const Program& program, Block& block, Stmt stmt) {
  auto* last = block.empty() ? nullptr : std::get_if<If>(&block.back().kind);
  auto* next = std::get_if<If>(&stmt.kind);
  if (last == nullptr || next == nullptr || !is_same(last->condition, next->condition) ||
      may_change(program, next->condition, last->body))
    return block.push_back(std::move(stmt));
  for (Stmt& inner : next->body) append(program, last->body, std::move(inner));
}

Block hoisted(const Program& program, Block block) {
  Block result;
  for (Stmt& stmt : block) {
    if (auto* loop = std::get_if<For>(&stmt.kind)) {
      loop->body = hoisted(program, std::move(loop->body));
      stmt = turned_inside_out(program, std::move(*loop));
    }
    append(program, result, std::move(stmt));
  }
  return result;
}

}  // namespace

Block guarded(Block block, const Expr& condition) {
  Block result;
  bool continues = false;
  for (Stmt& stmt : block) {
    if (auto* loop = std::get_if<For>(&stmt.kind)) {
      loop->body = guarded(std::move(loop->body), condition);
      result.push_back(std::move(stmt));
      continues = false;
    } else {
      if (!continues) result.push_back({If{condition, {}}});
      std::get<If>(result.back().kind).body.push_back(std::move(stmt));
      continues = true;
    }
  }
  return result;
}

void hoist_conditions(Program& program) {
  for (Kernel& kernel : program.kernels) {
    if (kernel.holds_loop_program) kernel.body = hoisted(program, std::move(kernel.body));
  }
}

const Expr* trip_count(const Program& program, const For& loop) {
  const If* branch = only_branch_in(loop);
  const auto* less = branch != nullptr ? branch->condition.as<Apply>() : nullptr;
  const bool counts = less != nullptr && less->opcode == Opcode::Less &&
                      is_same(less->operands[0], counter(loop.id)) &&
                      is_invariant(program, less->operands[1], loop);
  return counts ? &less->operands[1] : nullptr;
}

}  // namespace tgauge::loops
