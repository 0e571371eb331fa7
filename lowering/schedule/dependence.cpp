#include "lowering/schedule/dependence.h"

#include <fmt/core.h>

#include <algorithm>

#include "lowering/loops/printer.h"
#include "lowering/schedule/solver.h"

namespace tgauge::loops {
namespace {

/// What must be equal for two accesses to meet. An index that isn't affine could be anything.
Equations equations_of(const Program& program, const Element& first, const Element& second) {
  Equations equations;
  const auto add = [&](const Expr& a, const Expr& b) {
    if (a.as<Affine>() != nullptr && b.as<Affine>() != nullptr)
      equations.push_back({*a.as<Affine>(), *b.as<Affine>()});
  };
  const Buffer& buffer = program.buffer(first.buffer);
  if (first.buffer != second.buffer) {
    add(program.position(first), program.position(second));
    return equations;
  }
  // Along a broadcast axis, all indices are one place.
  for (size_t axis = 0; axis < first.indices.size(); ++axis) {
    if (buffer.strides[axis] != 0) add(first.indices[axis], second.indices[axis]);
  }
  return equations;
}

/// Whether the form's value tells each of its counters, as a number tells its digits.
bool is_one_to_one(const Affine& form, const Nest& first, const Nest& second) {
  std::vector<std::pair<int64_t, int64_t>> digits;
  digits.reserve(form.coefficients.size());
  for (const auto& [loop, factor] : form.coefficients)
    digits.emplace_back(std::abs(factor),
                        std::max(extent_of(loop, first), extent_of(loop, second)));
  std::ranges::sort(digits);
  int64_t reach = 0;
  for (const auto& [weight, extent] : digits) {
    if (extent > 1 && weight <= reach) return false;
    reach += weight * (extent - 1);
  }
  return true;
}

std::string describe(const Program& program, const Access& access) {
  const char* verb = access.reads() ? "update" : "write";
  const BufferId owner = access.loops.empty() ? access.buffer() : access.loops.front()->id.owner;
  return fmt::format("the {} of {}", access.writes() ? verb : "read",
                     to_string(program, *access.element, owner));
}

}  // namespace

Orders orders_at(size_t depth, const Orders& inner) {
  Orders orders(depth, Order::Same);
  orders.insert(orders.end(), inner.begin(), inner.end());
  return orders;
}

bool may_meet(const Program& program, const Access& first, const Access& second,
              const Orders& orders, Rigour rigour) {
  const auto must_differ_in = [&](const auto& is_same) {
    for (size_t depth = 0; depth < orders.size(); ++depth) {
      if (orders[depth] != Order::Same && is_same(*first.loops[depth])) return true;
    }
    return false;
  };
  if (must_differ_in([](const For& loop) { return loop.extent == 1; })) return false;

  // Nearly every pair is settled by its ranges, or by being the same one-to-one form.
  const Equations equations = equations_of(program, *first.element, *second.element);
  bool is_settled = true;
  for (const Equation& equation : equations) {
    const Range left = range_of(equation.left, first.loops);
    const Range right = range_of(equation.right, second.loops);
    if (left.most < right.least || right.most < left.least) return false;
    if (equation.left != equation.right ||
        !is_one_to_one(equation.left, first.loops, second.loops)) {
      is_settled = false;
    } else if (must_differ_in(
                   [&](const For& loop) { return equation.left.coefficient(loop.id) != 0; })) {
      return false;
    }
  }
  return is_settled || rigour == Rigour::Quick ||
         is_solvable(equations, first.loops, second.loops, orders);
}

bool commute(const Access& first, const Access& second) {
  return first.writes() && second.writes() && first.store->any_order && second.store->any_order &&
         first.store->combine == second.store->combine;
}

std::optional<std::string> find_dependence(const Program& program, const Accesses& first,
                                           const Accesses& second, const Orders& orders,
                                           const Exemption& is_exempt) {
  for (const Access& a : first) {
    for (const Access& b : second) {
      if ((a.writes() || b.writes()) &&
          program.buffer(a.buffer()).storage == program.buffer(b.buffer()).storage &&
          !is_exempt(a, b) && may_meet(program, a, b, orders, Rigour::Exact)) {
        return describe(program, a) + " and " + describe(program, b);
      }
    }
  }
  return std::nullopt;
}

}  // namespace tgauge::loops
