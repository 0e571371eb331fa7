#include <algorithm>

#include "fuzz/routines/scope.h"
#include "ir/routine/bounds.h"

namespace tgauge::routines {
namespace {

using routine::apply;
using routine::index;

Bounded scaled(const Bounded& x, int64_t factor) {
  const auto [least, most] = std::minmax({x.least * factor, x.most * factor});
  return {x.expr * index(factor), least, most};
}

/// A counter, or now and then one that is reversed, strided or skewed by another.
Bounded draw_motion(Scope& scope, size_t axis) {
  Choices& choose = scope.choose;
  Bounded x = choose.chance(0.5) ? choose.one_of(scope.counters) : scope.counters.back();
  if (axis < scope.axes.size() && !choose.chance(0.25)) x = scope.axes[axis];
  switch (choose.weighted({16, 1, 1, 2})) {
    case 0: return x;
    case 1: return scaled(x, -1);
    case 2: return scaled(x, 2);
    default: {
      const int64_t sign = choose.chance(0.3) ? -1 : 1;
      const Bounded other = scaled(choose.one_of(scope.counters), sign);
      return {x.expr + other.expr, x.least + other.least, x.most + other.most};
    }
  }
}

Expr shifted(const Expr& x, int64_t shift) { return expr_of(*linear_form(x + index(shift))); }

/// Near to where it is, if it fits there.
Expr fitted(Choices& choose, const Bounded& x, int64_t dim) {
  const int64_t lowest = -x.least;
  const int64_t highest = dim - 1 - x.most;
  if (lowest <= highest) {
    const int64_t wanted = choose.chance(0.5) ? choose.between(-2, 2) : 0;
    return shifted(x.expr, std::clamp(wanted, lowest, highest));
  }
  Expr moved = shifted(x.expr, lowest);
  return choose.chance(0.5) ? apply(Op::Min, {std::move(moved), index(dim - 1)})
                            : apply(Op::Mod, {std::move(moved), index(dim)});
}

Expr draw_index(Scope& scope, size_t axis, int64_t dim) {
  Choices& choose = scope.choose;
  if (dim == 1 || scope.counters.empty()) return index(choose.below(dim));
  switch (choose.weighted({16, 1, 1.5, scope.cursors.empty() ? 0.0 : 4.0})) {
    case 1: return index(choose.below(dim));
    case 2: return draw_looked_up(scope, 0, dim - 1).expr;
    case 3:
      return apply(Op::Mod, {scope.routine.element(choose.one_of(scope.cursors)), index(dim)});
    default: break;
  }
  Bounded x = draw_motion(scope, axis);
  if (x.width() >= dim) x = draw_motion(scope, axis);
  return fitted(choose, x, dim);
}

}  // namespace

Expr draw_element(Scope& scope, size_t tensor) {
  const Shape shape = scope.shape_of(tensor);
  routine::Exprs indices;
  for (const int64_t dim : shape) indices.push_back(draw_index(scope, indices.size(), dim));
  return scope.routine.element(tensor, std::move(indices));
}

Bounded draw_looked_up(Scope& scope, int64_t least, int64_t most) {
  const DType dtype = scope.choose.chance(0.3) ? DType::I32 : DType::I64;
  Shape shape;
  routine::Exprs place;
  if (!scope.counters.empty()) {
    const Bounded& by = scope.counters.back();
    shape = {by.width() + 1};
    place = {shifted(by.expr, -by.least)};
  }
  const size_t table = scope.add_operand(
      "table", scope.draft.parameter(draw_integers(scope.choose, {dtype, shape}, least, most)));
  return {as_index(scope.routine.element(table, std::move(place))), least, most};
}

}  // namespace tgauge::routines
