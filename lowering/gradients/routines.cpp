#include "lowering/gradients/routines.h"

#include <algorithm>

#include "ir/routine/walk.h"
#include "lowering/gradients/formulas.h"
#include "lowering/gradients/tapes.h"
#include "lowering/routines/normal_form.h"

namespace tgauge::gradients {
namespace {

using namespace routine;

/// Writes the backward pass: the statements in reverse, each of which moves the gradient by what it
/// wrote on to what it read.
class Reversal {
 public:
  Reversal(const Routine& source, const Ids& varying, Store store, Fault fault)
      : source_(source),
        usage_(source),
        table_{source.tensors, source.counters, {}},
        tapes_(source, usage_, table_, store, fault),
        fault_(fault) {
    for (const size_t id : varying) table_.tensors[add_gradient(id)].kind = Kind::Out;
    for (size_t known = 0; known != gradients_.size();) {
      known = gradients_.size();
      for_each_stmt(source.body, [&](const Stmt& stmt) {
        const auto* assign = stmt.as<Assign>();
        if (assign != nullptr && !gradients_.contains(assign->target.id) && varies(assign->value))
          add_gradient(assign->target.id);
      });
    }
  }

  Passes passes(const Ids& seeded) && {
    Passes made;
    Block forward = tapes_.recording(source_.body);
    Block backward;
    for (const size_t id : source_.tensors_of(Kind::Out)) {
      if (gradients_.contains(id)) start_gradient(id, seeded, made.seeds, backward);
    }
    std::ranges::move(reversed(source_.body), std::back_inserter(backward));

    made.backward = {table_.tensors, table_.counters, std::move(backward)};
    Ids given = tapes_.stored();
    for (size_t id = 0; id < source_.tensors.size(); ++id) {
      if (source_.tensors[id].kind != Kind::Var) given.push_back(id);
    }
    for (const auto& [result, seed] : made.seeds) given.push_back(seed);
    for (const size_t id : given) made.backward.tensors[id].kind = Kind::Var;
    prune(made.backward);
    for_each_expr(made.backward.body, [&](const Expr& part) {
      if (part.form == ExprForm::Element && std::ranges::count(given, part.id) > 0)
        made.backward.tensors[part.id].kind = Kind::In;
    });

    made.forward = {table_.tensors, table_.counters, std::move(forward)};
    for (const auto& [id, gradient] : gradients_) made.forward.tensors[gradient].kind = Kind::Var;
    for (const size_t id : tapes_.stored()) {
      if (made.backward.tensors[id].kind == Kind::In) made.forward.tensors[id].kind = Kind::Out;
    }
    prune(made.forward);
    return made;
  }

 private:
  size_t add_gradient(size_t id) {
    const Variable& tensor = source_.tensors[id];
    return gradients_[id] = table_.add_tensor("d_" + tensor.name, tensor.type, Kind::Var);
  }

  bool varies(const Expr& expr) const {
    if (!is_float(expr.dtype)) return false;
    if (expr.form == ExprForm::Element) return gradients_.contains(expr.id);
    return !is_step_function(expr.op) &&
           std::ranges::any_of(expr.operands, [&](const Expr& x) { return varies(x); });
  }

  void start_gradient(size_t result, const Ids& seeded, std::map<size_t, size_t>& seeds,
                      Block& block) {
    const size_t gradient = gradients_.at(result);
    const bool has_seed = std::ranges::count(seeded, result) > 0;
    if (has_seed && usage_.is_only_filled(result)) {
      seeds[result] = gradient;
      return;
    }
    block.push_back({Declare{gradient}});
    if (!has_seed) return;
    const Variable& tensor = source_.tensors[result];
    seeds[result] = table_.add_tensor(tensor.name + "_seed", tensor.type, Kind::Var);
    block.push_back(copy_of(table_, whole(table_, seeds[result]), whole(table_, gradient)).front());
  }

  Block reversed(const Block& block) {
    Block result = tapes_.replay(block);
    for (const Stmt& stmt : block) {
      if (const auto* local = stmt.as<Declare>();
          local != nullptr && gradients_.contains(local->tensor))
        result.push_back({Declare{gradients_.at(local->tensor)}});
    }
    for (size_t position = block.size(); position-- > 0;) {
      const Stmt& stmt = block[position];
      if (const auto* assign = stmt.as<Assign>()) reverse(*assign, result);
      if (const auto* loop = stmt.as<Loop>()) result.push_back({reversed(*loop)});
      if (const auto* branch = stmt.as<Branch>()) {
        result.push_back({Branch{tapes_.value(branch->condition), reversed(branch->body),
                                 reversed(branch->otherwise)}});
      }
    }
    return result;
  }

  Loop reversed(const Loop& loop) {
    Loop back{loop.counter, index(0), tapes_.value(loop.to), 1, loop.limit, reversed(loop.body)};
    // Going forwards suits vectors and caches.
    if (usage_.has_independent_iterations(loop)) return back;
    back.from = std::exchange(back.to, index(-1)) - index(1);
    back.step = -1;
    return back;
  }

  void reverse(const Assign& assign, Block& block) {
    const size_t written = assign.target.id;
    if (!gradients_.contains(written)) return;
    const Expr place = gradient_of(assign.target);
    const bool clears = !assign.adds && !usage_.is_only_filled(written) &&
                        fault_ != Fault::OverwrittenKeepsGradient;
    const Stmt clearing{Assign{place, like(place, 0)}};
    const auto is_target = [&](const Expr& x) {
      return x.form == ExprForm::Element && x.id == written;
    };
    if (!has_part(assign.value, is_target)) {
      pull_back(assign.value, place, block);
      if (clears) block.push_back(clearing);
      return;
    }
    // The statement may have read the very element that it wrote.
    const size_t held = table_.add_tensor("d" + std::to_string(table_.tensors.size()),
                                          {place.dtype, {}}, Kind::Var);
    block.push_back({Declare{held}});
    block.push_back({Assign{table_.element(held), place}});
    if (!assign.adds) block.push_back(clearing);
    pull_back(assign.value, table_.element(held), block);
  }

  Expr gradient_of(const Expr& element) const {
    Exprs indices;
    for (const Expr& position : element.operands) indices.push_back(tapes_.value(position));
    return table_.element(gradients_.at(element.id), std::move(indices));
  }

  void pull_back(const Expr& expr, const Expr& gradient, Block& block) const {
    if (!varies(expr)) return;
    const Exprs& x = expr.operands;
    if (expr.form == ExprForm::Element)
      return block.push_back({Assign{gradient_of(expr), gradient, true}});
    if (expr.is(Op::Cast)) return pull_back(x[0], cast(gradient, x[0].dtype), block);
    if (expr.is(Op::Where)) {
      const Expr condition = tapes_.value(x[0]);
      pull_back(x[1], select(condition, gradient, like(gradient, 0)), block);
      return pull_back(x[2], select(condition, like(gradient, 0), gradient), block);
    }
    for (size_t k = 0; k < x.size(); ++k) {
      if (!varies(x[k])) continue;
      pull_back(x[k],
                pulled_back(expr.op, k == 0, gradient, tapes_.value(x.front()),
                            tapes_.value(x.back()), tapes_.value(expr)),
                block);
    }
  }

  const Routine& source_;
  Usage usage_;
  /// The tensors and counters of both passes.
  Routine table_;
  Tapes tapes_;
  Fault fault_;
  /// For each tensor that varies, the one that holds the gradient by it.
  std::map<size_t, size_t> gradients_;
};

}  // namespace

Passes differentiated(const Routine& source, const Ids& varying, const Ids& seeded, Store store,
                      Fault fault) {
  const Routine normal = normalised(source);
  return Reversal(normal, varying, store, fault).passes(seeded);
}

}  // namespace tgauge::gradients
