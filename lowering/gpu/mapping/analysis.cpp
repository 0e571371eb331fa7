#include "lowering/gpu/mapping/analysis.h"

#include <algorithm>

namespace tgauge::gpu {
namespace {

using namespace loops;

void add_conjuncts(const Expr& condition, Exprs& conjuncts) {
  const auto* apply = condition.as<Apply>();
  if (apply == nullptr || apply->opcode != Opcode::And) return conjuncts.push_back(condition);
  for (const Expr& operand : apply->operands) add_conjuncts(operand, conjuncts);
}

/// Says whether the store is in the block.
bool find_conditions(const Store& store, const Block& block, Exprs& conditions) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>()) return find_conditions(store, loop->body, conditions);
    const auto* branch = stmt.as<If>();
    if (branch == nullptr) return stmt.as<Store>() == &store;
    if (!find_conditions(store, branch->body, conditions)) return false;
    add_conjuncts(branch->condition, conditions);
    return true;
  });
}

}  // namespace

std::optional<std::string> carried_dependence(const Program& program, const For& loop,
                                              const Nest& outer, const Exemption& is_exempt) {
  Accesses accesses = accesses_in(loop, outer);
  std::erase_if(accesses, [&](const Access& access) {
    return std::ranges::any_of(std::span(access.loops).subspan(outer.size()), [&](const For* own) {
      return std::ranges::count(own->locals, access.buffer()) > 0;
    });
  });
  return find_dependence(program, accesses, accesses, orders_at(outer.size(), {Order::Earlier}),
                         [&](const Access& a, const Access& b) {
                           return (commute(a, b) && a.store->is_atomic && b.store->is_atomic) ||
                                  (is_exempt && is_exempt(a, b));
                         });
}

const For* only_loop_in(const For& loop) {
  return loop.body.size() == 1 ? loop.body.front().as<For>() : nullptr;
}

Exprs conditions_of(const Store& store, const Block& block) {
  Exprs conditions;
  find_conditions(store, block, conditions);
  return conditions;
}

bool reads_memory(const Expr& expr) {
  bool reads = false;
  for_each_part(expr, [&](const Expr& part) { reads = reads || part.as<Element>() != nullptr; });
  return reads;
}

bool is_upper_bound(const Program& program, const Expr& condition, const Element& element) {
  const auto* less = condition.as<Apply>();
  if (less == nullptr || less->opcode != Opcode::Less) return false;
  const Expr excess = less->operands[0] - less->operands[1];
  for (size_t axis = 0; axis < element.indices.size() && excess.as<Affine>() != nullptr; ++axis) {
    const Buffer& buffer = program.buffer(element.buffer);
    const Expr own = element.indices[axis] - buffer.type.shape[axis];
    if (buffer.strides[axis] != 0 && buffer.type.shape[axis] > 1 && own.as<Affine>() != nullptr &&
        *own.as<Affine>() == *excess.as<Affine>())
      return true;
  }
  return false;
}

Uses uses_of(const Program& program, std::span<const Stmt> block) {
  Uses uses;
  for (const Access& access : accesses_in(block)) {
    const StorageId storage = program.buffer(access.buffer()).storage;
    if (access.reads()) uses.reads.insert(storage);
    if (access.writes()) uses.writes.insert(storage);
  }
  return uses;
}

}  // namespace tgauge::gpu
