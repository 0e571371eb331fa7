#include <algorithm>

#include "lowering/gpu/mapping/analysis.h"
#include "lowering/gpu/mapping/mma.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// The halves that an f32 is the product of.
std::optional<std::array<Expr, 2>> factors_of(const Expr& value) {
  const auto* product = value.as<Apply>();
  if (product == nullptr || product->opcode != Opcode::Mul || value.dtype() != DType::F32)
    return std::nullopt;
  Exprs halves;
  for (const Expr& factor : product->operands) {
    const auto* widening = factor.as<Apply>();
    if (widening != nullptr && widening->opcode == Opcode::Cast &&
        kHalves.contains(widening->operands.front().dtype()))
      halves.push_back(widening->operands.front());
  }
  if (halves.size() < 2 || halves[0].dtype() != halves[1].dtype()) return std::nullopt;
  return std::array{halves[0], halves[1]};
}

/// A row, a column or a step of the depth can be switched off, but no single product.
MaybeRefusal share_conditions(Product& product) {
  for (const Expr& condition : conditions_of(*product.update, product.outermost->body)) {
    std::vector<Product::Axis*> users;
    for (Product::Axis* axis : {&product.sides.front(), &product.sides.back(), &product.depth}) {
      if (uses_counter(condition, axis->loop->id)) users.push_back(axis);
    }
    if (users.size() > 1 || reads_memory(condition))
      return refuse("a condition depends on more than one of the three loops");
    (users.empty() ? product.sides.front() : *users.front()).conditions.push_back(condition);
  }
  return std::nullopt;
}

}  // namespace

bool is_product_of_halves(const Access& access) {
  return access.writes() && access.store->combine == Opcode::Add && factors_of(access.store->value);
}

std::variant<Product, Refusal> plan_product(const Program& program, const Access& update) {
  const Store& store = *update.store;
  if (!store.any_order || !program.may_fuse_multiply_add)
    return refuse("the contract needs reduction-order and excess-precision");
  if (store.is_atomic) return refuse("its update is atomic");
  if (update.loops.size() < 3) return refuse("it needs more than one row, column and term");
  const std::span<const For* const> three = std::span(update.loops).last(3);
  const Accesses inside = accesses_in(*three.front(), {});
  if (only_loop_in(*three[0]) != three[1] || only_loop_in(*three[1]) != three[2] ||
      std::ranges::count_if(inside, &Access::writes) > 1 ||
      std::ranges::any_of(three, [](const For* loop) { return !loop->locals.empty(); })) {
    return refuse("its three innermost loops aren't just rows, columns and depth");
  }

  Product product{three.front(), &store, *factors_of(store.value)};
  const Expr total(DType::F32, {store.element});
  Nest outer(update.loops.begin(), update.loops.end() - 3);
  for (const For* loop : three) {
    const bool is_column = uses_counter(product.factors[1], loop->id);
    Product::Axis& axis =
        uses_counter(total, loop->id) ? product.sides[is_column ? 1 : 0] : product.depth;
    const bool is_side = &axis != &product.depth;
    if (axis.loop != nullptr ||
        (is_side && is_column && uses_counter(product.factors[0], loop->id)))
      return refuse("its three innermost loops aren't rows, columns and depth");
    axis.loop = loop;
    if (const auto pair =
            carried_dependence(program, *loop, outer, is_side ? Exemption() : Exemption(commute)))
      return refuse("warps would race between {}", *pair);
    outer.push_back(loop);
  }
  if (MaybeRefusal refusal = share_conditions(product)) return *refusal;
  return product;
}

}  // namespace tgauge::gpu
