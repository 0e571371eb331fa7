#include "lowering/gradients/usage.h"

#include <algorithm>

#include "ir/routine/walk.h"

namespace tgauge::gradients {

using namespace routine;

Usage::Usage(const Routine& source) : source_(source), tensors_(source.tensors.size()) {
  Place start{};
  visit(source.body, start);
  const auto is_rounded = [&](const Expr& part) {
    return is_float(part.dtype) ||
           (part.form == ExprForm::Element && tensors_[part.id].follows_floats);
  };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Uses& tensor : tensors_) {
      const bool follows = std::ranges::any_of(
          tensor.writes, [&](const Assign* write) { return has_part(write->value, is_rounded); });
      has_grown = std::exchange(tensor.follows_floats, follows) != follows || has_grown;
    }
  }
}

void Usage::visit(const Block& block, Place& here) {
  for (const Stmt& stmt : block) {
    ++here.statement;
    const auto* assign = stmt.as<Assign>();
    if (const auto* local = stmt.as<Declare>()) tensors_[local->tensor].loops = here.loops;
    if (assign != nullptr) {
      tensors_[assign->target.id].writes.push_back(assign);
      places_[&assign->target] = here;
    }
    for_each_read_part(stmt, [&](const Expr& part) {
      places_[&part] = here;
      if (part.form == ExprForm::Element) tensors_[part.id].reads.push_back(&part);
    });
    if (stmt.as<Loop>() != nullptr) here.loops.push_back(stmt.as<Loop>());
    for (const Block* inner : blocks_of(stmt)) visit(*inner, here);
    if (stmt.as<Loop>() != nullptr) here.loops.pop_back();
  }
}

bool Usage::is_final(const Expr& read) const {
  const Place& here = places_.at(&read);
  const Uses& tensor = tensors_[read.id];
  return std::ranges::all_of(tensor.writes, [&](const Assign* write) {
    const Place& there = places_.at(&write->target);
    const auto shared = std::ranges::mismatch(here.loops, there.loops).in1 - here.loops.begin();
    return there.statement < here.statement && shared == std::ssize(tensor.loops);
  });
}

bool Usage::is_reduction(size_t tensor) const {
  const size_t own = tensors_[tensor].loops.size() + source_.tensors[tensor].type.shape.size();
  return std::ranges::any_of(tensors_[tensor].writes, [&](const Assign* write) {
    return loops_around(write->target).size() > own;
  });
}

bool Usage::is_decision(size_t tensor) const {
  return tensors_[tensor].follows_floats && !is_float(source_.tensors[tensor].type.dtype);
}

bool Usage::is_only_filled(size_t tensor) const {
  const std::vector<const Assign*>& writes = tensors_[tensor].writes;
  if (!tensors_[tensor].reads.empty()) return false;
  if (std::ranges::all_of(writes, &Assign::adds)) return true;
  const Expr& target = writes.front()->target;
  return writes.size() == 1 && std::ranges::all_of(loops_around(target), [&](const Loop* loop) {
           return std::ranges::count(target.operands, counter(loop->counter)) > 0;
         });
}

bool Usage::has_independent_iterations(const Loop& loop) const {
  const auto holds = [&](const LoopPath& path) { return std::ranges::count(path, &loop) > 0; };
  return std::ranges::all_of(tensors_, [&](const Uses& tensor) {
    std::vector<const Expr*> elements;
    bool is_ordered = false;
    for (const Assign* write : tensor.writes) {
      if (!holds(loops_around(write->target))) continue;
      elements.push_back(&write->target);
      is_ordered = is_ordered || !write->adds;
    }
    if (elements.empty() || holds(tensor.loops)) return true;
    for (const Expr* read : tensor.reads) {
      if (!holds(loops_around(*read))) continue;
      elements.push_back(read);
      is_ordered = true;
    }
    for (size_t axis = 0; is_ordered && axis < elements.front()->operands.size(); ++axis) {
      is_ordered = std::ranges::any_of(elements, [&](const Expr* element) {
        return element->operands[axis] != counter(loop.counter);
      });
    }
    return !is_ordered;
  });
}

}  // namespace tgauge::gradients
