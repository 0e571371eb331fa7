#include "lowering/gradients/tapes.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/routine/walk.h"

namespace tgauge::gradients {

using namespace routine;

Expr whole(const Routine& table, size_t tensor) {
  return {.form = ExprForm::Element, .dtype = table.tensors[tensor].type.dtype, .id = tensor};
}

Block copy_of(Routine& table, Expr from, Expr to) {
  const Shape shape = table.tensors[from.id].type.shape;
  if (from.operands.size() == shape.size()) return {{Assign{std::move(to), std::move(from)}}};
  const int64_t extent = shape[from.operands.size()];
  const size_t own = table.add_counter("c" + std::to_string(table.counters.size()));
  from.operands.push_back(counter(own));
  to.operands.push_back(counter(own));
  return {{Loop{.counter = own,
                .from = index(0),
                .to = index(extent),
                .body = copy_of(table, std::move(from), std::move(to))}}};
}

Tapes::Tapes(const Routine& source, const Usage& usage, Routine& table, Store store, Fault fault)
    : source_(source), usage_(usage), table_(table), store_(store), fault_(fault) {
  const auto keep = [&](auto& places, auto key, std::optional<Expr> tape) {
    if (!tape) return;
    stored_.push_back(tape->id);
    places.emplace(key, std::move(*tape));
  };
  for_each_stmt(source.body, [&](const Stmt& stmt) {
    if (const auto* local = stmt.as<Declare>(); local != nullptr && stores(local->tensor)) {
      const Variable& tensor = source.tensors[local->tensor];
      keep(stored_locals_, local->tensor,
           new_tape(tensor.name, tensor.type, usage.loops_around(local->tensor)));
    }
    for_each_read_part(stmt, [&](const Expr& part) {
      if (stores(part))
        keep(stored_parts_, &part, new_tape("value", {part.dtype, {}}, usage.loops_around(part)));
    });
  });
}

bool Tapes::is_overwritten(const Expr& part) const {
  return part.form == ExprForm::Element && !usage_.is_final(part) &&
         fault_ != Fault::RecomputeOverwritten;
}

bool Tapes::stores(size_t local) const {
  // A branch that went the other way the second time would read tapes that were never written.
  if (store_ == Store::All || usage_.is_decision(local)) return true;
  // A total takes a whole loop to compute again.
  return store_ == Store::Selective && usage_.is_reduction(local);
}

bool Tapes::stores(const Expr& part) const {
  if (store_ == Store::All)
    return is_overwritten(part) || (part.form == ExprForm::Apply && is_float(part.dtype));
  // Outside all loops, a replay's tape would be just as long.
  return store_ == Store::Selective && is_overwritten(part) && usage_.loops_around(part.id).empty();
}

std::optional<Expr> Tapes::new_tape(const std::string& name, TensorType type,
                                    std::span<const Loop* const> loops) {
  Exprs iteration;
  auto elements = static_cast<double>(type.size());
  for (const Loop* loop : loops) {
    const int64_t extent = loop->limit.value_or(1);
    type.shape.insert(type.shape.begin() + std::ssize(iteration), extent);
    iteration.push_back(counter(loop->counter));
    elements *= static_cast<double>(extent);
  }
  if (elements > limits::kTensorElements || type.rank() > limits::kRank) return std::nullopt;
  Expr place =
      whole(table_, table_.add_tensor(fmt::format("{}_tape{}", name, table_.tensors.size()),
                                      std::move(type), Kind::Var));
  place.operands = std::move(iteration);
  return place;
}

Block Tapes::recording(const Block& block) {
  Block result;
  Block at_end;
  for (const Stmt& stmt : block) {
    for_each_read_part(stmt, [&](const Expr& part) {
      if (stored_parts_.contains(&part)) result.push_back({Assign{stored_parts_.at(&part), part}});
    });
    if (const auto* local = stmt.as<Declare>();
        local != nullptr && stored_locals_.contains(local->tensor)) {
      at_end.push_back(
          copy_of(table_, whole(table_, local->tensor), stored_locals_.at(local->tensor)).front());
    }
    const std::vector<Block*> inner = blocks_of(result.emplace_back(stmt));
    for (size_t i = 0; i < inner.size(); ++i) *inner[i] = recording(*blocks_of(stmt)[i]);
  }
  std::ranges::move(at_end, std::back_inserter(result));
  return result;
}

Expr Tapes::value(const Expr& part, const Copies& copies) const {
  if (stored_parts_.contains(&part)) return stored_parts_.at(&part);
  const bool is_copied = part.form == ExprForm::Element && copies.contains(part.id);
  if (is_overwritten(part) && !is_copied) return replayed_parts_.at(&part);

  // The final values of stored locals, and of results, come from the forward pass.
  const bool is_final = part.form == ExprForm::Element && !is_overwritten(part);
  const bool is_result = is_final && source_.tensors[part.id].kind == Kind::Out;
  Expr again{part.form, part.dtype, part.id, part.op, {}, part.real, part.integer};
  if (is_final && stored_locals_.contains(part.id)) {
    again = stored_locals_.at(part.id);
  } else if (is_copied && !is_result) {
    again.id = copies.at(part.id);
  }
  for (const Expr& operand : part.operands) again.operands.push_back(value(operand, copies));
  return again;
}

Block Tapes::replay(const Block& block) {
  Replay state;
  for (const Stmt& stmt : block) {
    if (const auto* local = stmt.as<Declare>()) state.copies[local->tensor] = local->tensor;
  }
  // The backward pass is given the results, so their earlier states go elsewhere.
  for (const size_t id : &block == &source_.body ? source_.tensors_of(Kind::Out) : Ids()) {
    const Variable& result = source_.tensors[id];
    state.copies[id] = table_.add_tensor(result.name + "_again", result.type, Kind::Var);
    state.declarations.push_back({Declare{state.copies[id]}});
  }
  for (const auto& [id, copy] : state.copies) state.own.push_back(id);
  std::ranges::move(replayed(block, state), std::back_inserter(state.declarations));
  return std::move(state.declarations);
}

void Tapes::replay_tapes(const Stmt& stmt, Replay& replay, Block& block) {
  for_each_read_part(stmt, [&](const Expr& part) {
    if (!is_overwritten(part) || stored_parts_.contains(&part) ||
        std::ranges::count(replay.own, part.id) == 0)
      return;
    const std::string& name = source_.tensors[part.id].name;
    const std::optional<Expr> tape =
        new_tape(name, {part.dtype, {}},
                 std::span(usage_.loops_around(part)).subspan(usage_.loops_around(part.id).size()));
    if (!tape) {
      unsupported(
          "a gradient needs the earlier values of {}, over more than {} loops or {} iterations",
          name, limits::kRank, limits::kTensorElements);
    }
    replay.declarations.push_back({Declare{tape->id}});
    replayed_parts_.emplace(&part, *tape);
    block.push_back({Assign{*tape, value(part, replay.copies)}});
  });
}

Block Tapes::replayed(const Block& block, Replay& replay) {
  Block result;
  const auto again = [&](const Expr& part) { return value(part, replay.copies); };
  for (const Stmt& stmt : block) {
    replay_tapes(stmt, replay, result);
    if (const auto* local = stmt.as<Declare>()) {
      const Variable& tensor = source_.tensors[local->tensor];
      if (!replay.copies.contains(local->tensor)) {
        replay.copies[local->tensor] = table_.add_tensor(
            fmt::format("{}_{}", tensor.name, table_.tensors.size()), tensor.type, Kind::Var);
      }
      result.push_back({Declare{replay.copies.at(local->tensor)}});
    } else if (const auto* loop = stmt.as<Loop>()) {
      result.push_back({Loop{loop->counter, index(0), again(loop->to), 1, loop->limit,
                             replayed(loop->body, replay)}});
    } else if (const auto* branch = stmt.as<Branch>()) {
      result.push_back({Branch{again(branch->condition), replayed(branch->body, replay),
                               replayed(branch->otherwise, replay)}});
    } else if (const Assign& assign = *stmt.as<Assign>();
               replay.copies.contains(assign.target.id)) {
      Expr target = whole(table_, replay.copies.at(assign.target.id));
      std::ranges::transform(assign.target.operands, std::back_inserter(target.operands), again);
      result.push_back({Assign{std::move(target), again(assign.value), assign.adds}});
    }
  }
  return result;
}

}  // namespace tgauge::gradients
