#include "ir/routine/verifier.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"
#include "ir/routine/bounds.h"
#include "ir/routine/text.h"
#include "ir/routine/walk.h"

namespace tgauge::routine {
namespace {

class Verifier {
 public:
  explicit Verifier(const Routine& routine)
      : routine_(routine),
        is_declared_(routine.tensors.size()),
        is_open_(routine.counters.size()) {}

  void check(const Block& block) {
    for (const Stmt& stmt : block) {
      try {
        for (const Expr* expr : exprs_of(stmt))
          for_each_part(*expr, [&](const Expr& part) { check_scope(part); });
        std::visit([&](const auto& kind) { this->check(kind); }, stmt.kind);
      } catch (const InputError& error) {
        reject("{}: {}", in_quotes(heading_of(routine_, stmt)), error.what());
      }
      const auto* loop = stmt.as<Loop>();
      if (loop != nullptr) is_open_[loop->counter] = true;
      for (const Block* inner : blocks_of(stmt)) check(*inner);
      if (loop != nullptr) is_open_[loop->counter] = false;
    }
    for (const Stmt& stmt : block) {
      if (const auto* local = stmt.as<Declare>()) is_declared_[local->tensor] = false;
    }
  }

 private:
  void check_scope(const Expr& part) const {
    if (part.form == ExprForm::Counter)
      require(is_open_[part.id], "{} is used outside its loop", routine_.counters[part.id]);
    if (part.form != ExprForm::Element) return;
    const Variable& tensor = routine_.tensors[part.id];
    require(tensor.kind != Kind::Var || is_declared_[part.id], "{} is used outside its block",
            tensor.name);
    require(part.dtype == tensor.type.dtype && std::ssize(part.operands) == tensor.type.rank(),
            "{} is used with another type than its own", tensor.name);
  }

  void check(const Declare& local) { is_declared_[local.tensor] = true; }

  void check(const Assign& assign) const {
    require(assign.target.form == ExprForm::Element, "only an element can be assigned");
    const Variable& tensor = routine_.tensors[assign.target.id];
    require(tensor.kind != Kind::In, "an operand is only read; copy {} to an `out` or a `var`",
            tensor.name);
    const std::string_view dtype = to_string(tensor.type.dtype);
    require(assign.value.dtype == tensor.type.dtype, "{0} holds {1}, not {2}; cast, as in {1}(x)",
            tensor.name, dtype, to_string(assign.value.dtype));
    require(!assign.adds || tensor.type.dtype != DType::Bool, "bools have no sum; use `or`");
  }

  void check(const Loop& loop) {
    require(!is_open_[loop.counter], "an outer loop has this counter; choose another name");
    require(loop.step != 0, "the step can't be 0");
    for (const Expr* bound : {&loop.from, &loop.to}) {
      require(bound->integer >= -limits::kLoopBound && bound->integer <= limits::kLoopBound,
              "a bound's magnitude may be at most {}", limits::kLoopBound);
    }
    const std::optional<int64_t> iterations = ranges_.enter(loop);
    require(iterations.has_value(),
            "its bounds don't tell how often it runs; add the most iterations, as in `limit 8`");
    require(iterations <= limits::kTensorElements, "a loop may have at most {} iterations",
            limits::kTensorElements);
  }

  static void check(const Branch& branch) {
    require(branch.condition.dtype == DType::Bool,
            "a condition can't be {}; compare it with a number", to_string(branch.condition.dtype));
  }

  const Routine& routine_;
  std::vector<bool> is_declared_;
  std::vector<bool> is_open_;
  Ranges ranges_;
};

double work_in(const Routine& routine, const Block& block, Ranges& ranges) {
  double work = 1;
  for (const Stmt& stmt : block) {
    for (const Expr* expr : exprs_of(stmt))
      for_each_part(*expr, [&](const Expr& part) { work += part.form == ExprForm::Apply ? 1 : 0; });
    if (const auto* local = stmt.as<Declare>())
      work += static_cast<double>(routine.tensors[local->tensor].type.size());
    const auto* loop = stmt.as<Loop>();
    const auto times = static_cast<double>(loop != nullptr ? ranges.enter(*loop).value_or(0) : 1);
    for (const Block* inner : blocks_of(stmt)) work += times * work_in(routine, *inner, ranges);
  }
  return work;
}

}  // namespace

void verify(const Routine& routine) {
  require(!routine.tensors_of(Kind::In).empty() && !routine.tensors_of(Kind::Out).empty(),
          "it must start with at least one `in` line and one `out` line");
  for (const Variable& tensor : routine.tensors) {
    at_place(tensor.name, [&] { check_shape(tensor.type.shape); });
    require(tensor.type.size() > 0, "{} is empty; give it dims of at least 1", tensor.name);
  }
  Verifier(routine).check(routine.body);
}

double most_work(const Routine& routine) {
  Ranges ranges;
  return work_in(routine, routine.body, ranges);
}

}  // namespace tgauge::routine
