#include "reference/routines/execution.h"

#include <map>

#include "ir/base/limits.h"
#include "ir/routine/text.h"
#include "reference/numbers/precise.h"
#include "reference/routines/scalars.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

using namespace routine;

/// The terms that an element has been given since it was last written, which may come in any order.
template <class Real>
struct Sum {
  Part<Real> part;
  Float<Real> unrounded;
  double terms;

  static Sum of(const Float<Real>& x) { return {Part<Real>::leaf(x.finite), x, 1}; }

  Sum operator+(const Sum& other) const {
    return {part + other.part, unrounded + other.unrounded, terms + other.terms};
  }

  void include(const Sum& other) {
    part = {hull(part.core, other.part.core), std::max(part.mass, other.part.mass),
            std::max(part.reach, other.part.reach), Part<Real>::kInexact};
    unrounded.include(other.unrounded);
    terms = std::max(terms, other.terms);
  }

  Float<Real> in_any_order(const Rounding& rounding) const {
    const Settler settle(rounding, {.terms = terms}, false, terms);
    Part<Real> own = part;
    return unrounded.finite.empty() ? settle.not_finite(own, unrounded.exact, unrounded.specials)
                                    : settle(own, unrounded.exact, unrounded.specials);
  }
};

template <class Real>
struct Cell {
  Scalar<Real> value;
  std::optional<Sum<Real>> sum;

  Sum<Real> so_far() const { return sum ? *sum : Sum<Real>::of(value.real()); }

  void include(const Cell& other) {
    if (sum || other.sum) sum.emplace(so_far()).include(other.so_far());
    value.include(other.value);
  }
};

/// It has been given its statement already.
struct LocatedUndefined : Undefined {
  using Undefined::Undefined;
};

template <class Real>
class Execution {
 public:
  Execution(const Task<Real>& task, Tape<Real>* tape)
      : task_(task),
        routine_(task.op().program()),
        tape_(tape),
        operand_of_(routine_.tensors.size()),
        cells_(routine_.tensors.size()),
        counters_(routine_.counters.size()) {
    size_t operand = 0;
    for (const size_t id : routine_.tensors_of(Kind::In)) operand_of_[id] = operand++;
  }

  std::vector<Enclosed<Real>> results() && {
    const std::vector<size_t> outs = routine_.tensors_of(Kind::Out);
    for (const size_t id : outs) execute(Declare{id});
    execute(routine_.body);
    std::vector<Enclosed<Real>> tensors;
    for (const size_t id : outs) {
      Enclosed<Real>& tensor = tensors.emplace_back(routine_.tensors[id].type);
      if (tape_ != nullptr) tape_->results.emplace_back();
      for (const auto& [value, sum] : cells_[id]) {
        value.is_real() ? tensor.floats.push_back(value.real())
                        : tensor.ints.push_back(value.integer());
        if (tape_ != nullptr) tape_->results.back().push_back(value.on_tape);
      }
    }
    return tensors;
  }

 private:
  void execute(const Block& block) {
    for (const Stmt& stmt : block) {
      try {
        std::visit([&](const auto& kind) { this->execute(kind); }, stmt.kind);
      } catch (const LocatedUndefined&) {
        throw;
      } catch (const Undefined& cause) {
        throw LocatedUndefined(
            fmt::format("in {}, {}", in_quotes(heading_of(routine_, stmt)), cause.what()),
            cause.certain && unsure_branches_ == 0);
      }
    }
  }

  void execute(const Declare& local) {
    const TensorType& type = routine_.tensors[local.tensor].type;
    cells_[local.tensor].assign(type.size(), {evaluate(Expr{.dtype = type.dtype})});
  }

  void execute(const Assign& assign) {
    Cell<Real> next{evaluate(assign.value)};
    Cell<Real>& cell = cells_[assign.target.id][position_of(assign.target)];
    if (assign.adds) {
      const DType dtype = assign.value.dtype;
      if (is_float(dtype) && task_.contract().allows(Term::ReductionOrder))
        next.sum = cell.so_far() + next.so_far();
      next.value = apply_to_scalars<Real>(Op::Add, dtype, dtype, std::array{cell.value, next.value},
                                          task_.contract(), tape_);
      if (next.sum) next.value.element = next.sum->in_any_order({task_.contract(), dtype});
    }
    write(cell, std::move(next));
  }

  void execute(const Loop& loop) {
    const int64_t from = whole(loop.from, "a bound", -limits::kLoopBound, limits::kLoopBound);
    const int64_t to = whole(loop.to, "a bound", -limits::kLoopBound, limits::kLoopBound);
    int64_t iterations = 0;
    for (int64_t i = from; loop.step > 0 ? i < to : i > to; i += loop.step) {
      if (loop.limit && ++iterations > *loop.limit)
        throw Undefined(fmt::format("going from {} to {} passes the limit", from, to), true);
      counters_[loop.counter] = i;
      execute(loop.body);
    }
  }

  void execute(const Branch& branch) {
    const Int condition = evaluate(branch.condition).integer();
    const Block& taken = condition.exact != 0 ? branch.body : branch.otherwise;
    if (condition.is_single()) return execute(taken);
    execute_both(taken, condition.exact != 0 ? branch.otherwise : branch.body);
  }

  /// Leaves each element with whatever either block makes of it.
  void execute_both(const Block& taken, const Block& other) {
    if (tape_ != nullptr) tape_->has_unsure_branch = true;
    const size_t start = journal_.size();
    ++unsure_branches_;
    execute(other);
    std::map<Cell<Real>*, Cell<Real>> otherwise;
    for (; journal_.size() > start; journal_.pop_back()) {
      auto& [cell, old] = journal_.back();
      otherwise.try_emplace(cell, std::exchange(*cell, std::move(old)));
    }
    execute(taken);
    for (const auto& [cell, old] : std::span(journal_).subspan(start))
      otherwise.try_emplace(cell, old);
    for (const auto& [cell, alternative] : otherwise) {
      Cell<Real> either = *cell;
      either.include(alternative);
      write(*cell, std::move(either));
    }
    if (--unsure_branches_ == 0) journal_.clear();
  }

  void write(Cell<Real>& cell, Cell<Real> next) {
    if (unsure_branches_ > 0) journal_.emplace_back(&cell, cell);
    cell = std::move(next);
  }

  int64_t whole(const Expr& expr, std::string_view what, int64_t least, int64_t most) {
    const Int x = evaluate(expr).integer();
    if (x.lo < least || x.hi > most) {
      throw Undefined(fmt::format("{} is {}, outside {} to {}", what,
                                  integer_text(x.lo < least ? x.lo : x.hi), least, most),
                      x.hi < least || x.lo > most);
    }
    if (!x.is_single()) throw Undefined(fmt::format("{} hinges on a rounding", what), false);
    return static_cast<int64_t>(x.exact);
  }

  int64_t position_of(const Expr& element) {
    const Shape& shape = routine_.tensors[element.id].type.shape;
    int64_t position = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      position =
          (position * shape[axis]) + whole(element.operands[axis], "an index", 0, shape[axis] - 1);
    }
    return position;
  }

  Scalar<Real> read(const Expr& element) {
    const int64_t position = position_of(element);
    if (routine_.tensors[element.id].kind != Kind::In) return cells_[element.id][position].value;
    const size_t operand = operand_of_[element.id];
    if (!is_float(element.dtype)) return {task_[operand].ints[position]};
    const bool varies = tape_ != nullptr && tape_->operands[operand] != Tape<Real>::kFixed;
    return {task_[operand].floats[position],
            varies ? tape_->operands[operand] + position : Tape<Real>::kFixed};
  }

  Scalar<Real> evaluate(const Expr& expr) {
    if (expr.form == ExprForm::Counter) return {Int::of(counters_[expr.id])};
    if (expr.form == ExprForm::Element) return read(expr);
    if (expr.form == ExprForm::Number) {
      if (!is_float(expr.dtype)) return {Int::of(expr.integer)};
      return {Rounding(task_.contract(), expr.dtype).confined(Float<Real>::of(expr.real))};
    }
    std::array<Scalar<Real>, 3> x;
    for (size_t k = 0; k < expr.operands.size(); ++k) x[k] = evaluate(expr.operands[k]);
    return apply_to_scalars<Real>(expr.op, expr.operands.back().dtype, expr.dtype,
                                  std::span(x).first(expr.operands.size()), task_.contract(),
                                  tape_);
  }

  const Task<Real>& task_;
  const Routine& routine_;
  Tape<Real>* tape_;
  // By the tensor's number.
  std::vector<size_t> operand_of_;
  std::vector<std::vector<Cell<Real>>> cells_;
  Ints counters_;
  /// Inside a branch whose condition is unsure: each element that was written, as it was before.
  std::vector<std::pair<Cell<Real>*, Cell<Real>>> journal_;
  int unsure_branches_ = 0;
};

}  // namespace

template <class Real>
std::vector<Enclosed<Real>> run_routine(const Task<Real>& task, Tape<Real>* tape) {
  return Execution<Real>(task, tape).results();
}

template std::vector<Enclosed<double>> run_routine(const Task<double>&, Tape<double>*);
template std::vector<Enclosed<Precise>> run_routine(const Task<Precise>&, Tape<Precise>*);

}  // namespace tgauge::reference
