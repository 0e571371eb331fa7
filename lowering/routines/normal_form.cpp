#include "lowering/routines/normal_form.h"

#include <algorithm>

#include "ir/routine/bounds.h"
#include "ir/routine/walk.h"

namespace tgauge::routine {
namespace {

Expr tidied(Expr expr) {
  const std::optional<Linear> form = linear_form(expr);
  return form ? expr_of(*form) : std::move(expr);
}

class Normaliser {
 public:
  explicit Normaliser(Routine& routine) : routine_(routine) {}

  Block normal(Block block) {
    Block result;
    for (Stmt& stmt : block) {
      if (auto* branch = stmt.as<Branch>()) keep_value(branch->condition, "condition", result);
      if (auto* loop = stmt.as<Loop>()) {
        if (loop->limit == 0) continue;
        keep_value(loop->from, "start", result);
        keep_value(loop->to, "end", result);
        count_from_zero(*loop);
      }
      for (Block* inner : blocks_of(stmt)) *inner = normal(std::move(*inner));
      result.push_back(std::move(stmt));
    }
    return result;
  }

 private:
  /// Moves it into a local if it may change, or may be rounded in another way the next time. That
  /// can happen to an operand too, once it is inlined. A bound may not hinge on a rounding.
  void keep_value(Expr& expr, const std::string& purpose, Block& before) {
    const auto may_change = [&](const Expr& part) {
      return is_float(part.dtype) ||
             (part.form == ExprForm::Element &&
              (expr.dtype == DType::Bool || routine_.tensors[part.id].kind != Kind::In));
    };
    if (!has_part(expr, may_change)) return;
    const size_t local = routine_.add_tensor(purpose + std::to_string(routine_.tensors.size()),
                                             {expr.dtype, {}}, Kind::Var);
    before.push_back({Declare{local}});
    before.push_back(
        {Assign{routine_.element(local), std::exchange(expr, routine_.element(local))}});
  }

  static void count_from_zero(Loop& loop) {
    if (loop.from == index(0) && loop.step == 1) return;
    const int64_t stride = std::abs(loop.step);
    const Expr own = counter(loop.counter);
    const Expr moved = stride == 1 ? own : own * index(stride);
    substitute(loop.body, loop.counter,
               tidied(loop.step > 0 ? loop.from + moved : loop.from - moved));
    Expr trips = tidied(loop.step > 0 ? loop.to - loop.from : loop.from - loop.to);
    if (stride > 1 && trips.form == ExprForm::Number) {
      trips.integer = (trips.integer + stride - 1) / stride;
    } else if (stride > 1) {
      trips = tidied(std::move(trips) + index(stride - 1)) / index(stride);
    }
    loop.from = index(0);
    loop.to = std::move(trips);
    loop.step = 1;
  }

  Routine& routine_;
};

/// Marks what the live statements read, and says if there are any.
bool mark_reads(const Block& block, std::vector<bool>& is_live) {
  bool has_any = false;
  for (size_t position = block.size(); position-- > 0;) {
    const Stmt& stmt = block[position];
    bool matters = stmt.as<Assign>() != nullptr && is_live[stmt.as<Assign>()->target.id];
    for (const Block* inner : blocks_of(stmt)) matters = mark_reads(*inner, is_live) || matters;
    if (!matters) continue;
    has_any = true;
    for_each_read_part(stmt, [&](const Expr& part) {
      if (part.form == ExprForm::Element) is_live[part.id] = true;
    });
  }
  return has_any;
}

void drop_dead(Block& block, const std::vector<bool>& is_live) {
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) drop_dead(*inner, is_live);
  }
  std::erase_if(block, [&](const Stmt& stmt) {
    if (const auto* local = stmt.as<Declare>()) return !is_live[local->tensor];
    if (const auto* assign = stmt.as<Assign>()) return !is_live[assign->target.id];
    return std::ranges::all_of(blocks_of(stmt), &Block::empty);
  });
}

}  // namespace

Routine normalised(Routine routine) {
  // First, since the bounds tell the most as they were written.
  Ranges ranges;
  for_each_stmt(routine.body, [&](Stmt& stmt) {
    if (auto* loop = stmt.as<Loop>()) loop->limit = ranges.enter(*loop);
  });
  Block body = Normaliser(routine).normal(std::move(routine.body));
  routine.body = std::move(body);
  return routine;
}

void prune(Routine& routine) {
  std::vector<bool> is_live(routine.tensors.size());
  for (const size_t id : routine.tensors_of(Kind::Out)) is_live[id] = true;
  for (std::vector<bool> before; before != is_live;) {
    before = is_live;
    mark_reads(routine.body, is_live);
  }
  drop_dead(routine.body, is_live);
}

}  // namespace tgauge::routine
