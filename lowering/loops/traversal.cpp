#include "lowering/loops/traversal.h"

#include <algorithm>
#include <utility>

#include "ir/base/error.h"

namespace tgauge::loops {
namespace {

const Exprs* parts_of(const Expr& expr) {
  if (const auto* element = expr.as<Element>()) return &element->indices;
  return expr.as<Apply>() != nullptr ? &expr.as<Apply>()->operands : nullptr;
}

struct AccessFinder {
  Nest nest;
  Accesses found;
  size_t statement = 0;

  void reads_in(const Expr& expr, bool guarded) {
    for_each_part(expr, [&](const Expr& part) {
      if (const auto* element = part.as<Element>())
        found.push_back({element, nullptr, nest, statement, guarded});
    });
  }

  void visit(std::span<const Stmt> block, bool guarded) {
    for (const Stmt& stmt : block) {
      ++statement;
      if (const auto* loop = stmt.as<For>()) {
        nest.push_back(loop);
        visit(loop->body, guarded);
        nest.pop_back();
      } else if (const auto* branch = stmt.as<If>()) {
        reads_in(branch->condition, guarded);
        visit(branch->body, true);
      } else {
        const Store& store = *stmt.as<Store>();
        for (const Expr& position : store.element.indices) reads_in(position, guarded);
        reads_in(store.value, guarded);
        found.push_back({&store.element, &store, nest, statement, guarded});
      }
    }
  }
};

const Block* body_of(const Stmt& stmt) {
  if (const auto* loop = stmt.as<For>()) return &loop->body;
  return stmt.as<If>() != nullptr ? &stmt.as<If>()->body : nullptr;
}

}  // namespace

Accesses accesses_in(std::span<const Stmt> block, Nest outer) {
  AccessFinder finder{std::move(outer)};
  finder.visit(block, false);
  return std::move(finder.found);
}

Accesses accesses_in(const For& loop, Nest outer) {
  outer.push_back(&loop);
  return accesses_in(loop.body, std::move(outer));
}

void for_each_part(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  if (const Exprs* parts = parts_of(expr)) {
    for (const Expr& part : *parts) for_each_part(part, visit);
  }
  visit(expr);
}

void for_each_element(const Block& block, const std::function<void(const Element&)>& visit) {
  const std::function<void(const Expr&)> if_element = [&](const Expr& part) {
    if (const auto* element = part.as<Element>()) visit(*element);
  };
  for (const Stmt& stmt : block) {
    if (const auto* branch = stmt.as<If>()) for_each_part(branch->condition, if_element);
    if (const Block* body = body_of(stmt)) for_each_element(*body, visit);
    if (const auto* store = stmt.as<Store>()) {
      for (const Expr& position : store->element.indices) for_each_part(position, if_element);
      for_each_part(store->value, if_element);
      visit(store->element);
    }
  }
}

bool uses_counter(const Expr& expr, const LoopId& loop) {
  bool uses = false;
  for_each_part(expr, [&](const Expr& part) {
    uses = uses || (part.as<Affine>() != nullptr && part.as<Affine>()->coefficient(loop) != 0);
  });
  return uses;
}

bool holds_loop(std::span<const Stmt> block, const std::function<bool(const For&)>& wanted) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    const Block* body = body_of(stmt);
    return (stmt.as<For>() != nullptr && wanted(*stmt.as<For>())) ||
           (body != nullptr && holds_loop(*body, wanted));
  });
}

int64_t count_statements(const Block& block) {
  int64_t count = std::ssize(block);
  for (const Stmt& stmt : block) {
    if (const Block* body = body_of(stmt)) count += count_statements(*body);
  }
  return count;
}

double iterations(std::span<const For* const> loops) {
  double count = 1;
  for (const For* loop : loops) count *= static_cast<double>(loop->extent);
  return count;
}

std::vector<bool> used_buffers(const Program& program) {
  std::vector<bool> used(program.buffers.size());
  const auto note = [&](BufferId id) {
    invariant(index_of(id) < used.size(), "a buffer is undefined");
    used[index_of(id)] = true;
  };
  std::ranges::for_each(program.inputs, note);
  std::ranges::for_each(program.outputs, note);
  for (const Kernel& kernel : program.kernels)
    for_each_element(kernel.body, [&](const Element& element) { note(element.buffer); });
  return used;
}

std::vector<bool> used_storages(const Program& program) {
  const std::vector<bool> buffers = used_buffers(program);
  std::vector<bool> used(program.storages.size());
  for (size_t id = 0; id < buffers.size(); ++id) {
    if (buffers[id]) used[index_of(program.buffers[id].storage)] = true;
  }
  return used;
}

Expr changed(const Expr& expr, const ExprChange& change) {
  const Exprs* old = parts_of(expr);
  if (old == nullptr) return change(expr);
  Exprs parts;
  bool same = true;
  for (const Expr& part : *old) {
    parts.push_back(changed(part, change));
    same = same && &parts.back().node() == &part.node();
  }
  if (same) return change(expr);
  if (const auto* element = expr.as<Element>())
    return change({expr.dtype(), {Element{element->buffer, std::move(parts)}}});
  return change({expr.dtype(), {Apply{expr.as<Apply>()->opcode, std::move(parts)}}});
}

Block changed(Block block, const ExprChange& change) {
  for (Stmt& stmt : block) {
    if (auto* loop = std::get_if<For>(&stmt.kind)) {
      loop->body = changed(std::move(loop->body), change);
    } else if (auto* branch = std::get_if<If>(&stmt.kind)) {
      branch->condition = changed(branch->condition, change);
      branch->body = changed(std::move(branch->body), change);
    } else {
      auto& store = std::get<Store>(stmt.kind);
      const Expr place = changed(Expr(store.value.dtype(), {std::move(store.element)}), change);
      store.element = std::get<Element>(place.node().kind);
      store.value = changed(store.value, change);
    }
  }
  return block;
}

ExprChange substitution(std::map<LoopId, Expr> values) {
  return [values = std::move(values)](const Expr& expr) {
    const auto* form = expr.as<Affine>();
    const auto is_used = [&](const auto& entry) {
      return form->coefficients.contains(entry.first);
    };
    if (form == nullptr || std::ranges::none_of(values, is_used)) return expr;
    Affine rest = *form;
    for (const auto& [loop, value] : values) rest.coefficients.erase(loop);
    Expr sum = index(std::move(rest));
    for (const auto& [loop, value] : values) {
      if (const int64_t factor = form->coefficient(loop); factor != 0)
        sum = sum + (factor == 1 ? value : value * factor);
    }
    return sum;
  };
}

int64_t extent_of(const LoopId& loop, const Nest& nest) {
  const auto found = std::ranges::find(nest, loop, &For::id);
  invariant(found != nest.end(), "a counter is used outside its loop");
  return (*found)->extent;
}

Range range_of(const Affine& form, const Nest& nest) {
  Range range{form.constant, form.constant};
  for (const auto& [loop, factor] : form.coefficients)
    (factor < 0 ? range.least : range.most) += factor * (extent_of(loop, nest) - 1);
  return range;
}

Block nest_over(const Shape& shape, BufferId owner, std::string_view prefix,
                const std::function<Block(const Exprs&)>& body) {
  if (std::ranges::count(shape, 0) > 0) return {};
  const auto id = [&](size_t axis) {
    return LoopId{owner, std::string(prefix) + std::to_string(axis)};
  };
  Exprs point;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    point.push_back(shape[axis] == 1 ? index(0) : counter(id(axis)));
  Block block = body(point);
  for (size_t axis = shape.size(); axis-- > 0 && !block.empty();) {
    if (shape[axis] == 1) continue;
    Stmt loop{For{id(axis), shape[axis], std::exchange(block, {})}};
    block.push_back(std::move(loop));
  }
  return block;
}

bool is_reduced_over(const Store& store, std::span<const For* const> loops) {
  return store.any_order && std::ranges::all_of(store.element.indices, [&](const Expr& position) {
           const auto* form = position.as<Affine>();
           return form != nullptr && std::ranges::none_of(loops, [&](const For* loop) {
                    return form->coefficients.contains(loop->id);
                  });
         });
}

}  // namespace tgauge::loops
