#include <fmt/format.h>

#include <algorithm>

#include "ir/base/text.h"
#include "ir/routine/bounds.h"
#include "targets/mlir/emit/nodes.h"
#include "targets/mlir/emit/scalars.h"

namespace tgauge::mlir {
namespace {

using routine::Expr;
using routine::ExprForm;

std::string memref(const TensorType& type) {
  return "memref" + spelled(type).substr(std::string_view("tensor").size());
}

/// Whatever is affine in the counters of affine loops is in that dialect, and the rest in scf.
class RoutineEmitter {
 public:
  RoutineEmitter(Writer& out, const routine::Routine& source)
      : out_(out),
        source_(source),
        buffers_(source.tensors.size()),
        counters_(source.counters.size()) {}

  Ssas run(const Ssas& operands) && {
    auto operand = operands.begin();
    for (const size_t id : source_.tensors_of(routine::Kind::In)) {
      buffers_[id] =
          out_.define(fmt::format("bufferization.to_buffer {} read_only : {} to {}", operand->name,
                                  spelled(operand->type), memref(operand->type)));
      ++operand;
    }
    const std::vector<size_t> outs = source_.tensors_of(routine::Kind::Out);
    for (const size_t id : outs) emit(routine::Declare{id});
    emit(source_.body);
    Ssas results;
    for (const size_t id : outs) {
      const TensorType& type = source_.tensors[id].type;
      results.push_back(
          {out_.define(fmt::format("bufferization.to_tensor {} restrict writable : {} to {}",
                                   buffers_[id], memref(type), spelled(type))),
           type});
    }
    return results;
  }

 private:
  struct Counter {
    /// Of type `index`.
    std::string name;
    /// The counter is this times that value, since loops only count upwards.
    int64_t sign = 1;
    bool is_affine = false;
  };

  /// `sign * expr` as an affine expression over the names of counters, if it is one.
  std::optional<std::string> affine(const Expr& expr, int64_t sign = 1,
                                    Indices* dimensions = nullptr) const {
    const std::optional<routine::Linear> form = linear_form(expr);
    if (!form) return std::nullopt;
    std::vector<std::string> terms;
    for (const auto& [id, factor] : form->factors) {
      const Counter& counter = counters_[id];
      if (!counter.is_affine) return std::nullopt;
      std::string name = counter.name;
      if (dimensions != nullptr) {
        const auto place = std::ranges::find(*dimensions, name) - dimensions->begin();
        if (place == std::ssize(*dimensions)) dimensions->push_back(name);
        name = fmt::format("d{}", place);
      }
      const int64_t times = sign * factor * counter.sign;
      terms.push_back(times == 1 ? name : fmt::format("{} * {}", name, times));
    }
    if (form->constant != 0 || terms.empty())
      terms.push_back(std::to_string(sign * form->constant));
    return join(terms, " + ");
  }

  /// The bound of an `affine.for`: one form, or the `extreme` of several.
  std::optional<std::string> affine_bound(const Expr& expr, int64_t sign, Op extreme) const {
    const Op other = extreme == Op::Min ? Op::Max : Op::Min;
    const bool is_several = expr.is(sign > 0 ? extreme : other);
    Indices dimensions;
    std::vector<std::string> forms;
    for (const Expr& part : is_several ? std::span(expr.operands) : std::span(&expr, 1)) {
      const std::optional<std::string> form = affine(part, sign, &dimensions);
      if (!form) return std::nullopt;
      forms.push_back(*form);
    }
    const std::string_view word = extreme == Op::Min ? "min " : "max ";
    return fmt::format("{}affine_map<({}) -> ({})>({})", is_several ? word : "",
                       join(dims(count_up(0, std::ssize(dimensions)))), join(forms),
                       join(dimensions));
  }

  std::optional<std::string> affine_set(const Expr& condition) const {
    const bool is_equation = condition.is(Op::Equal);
    if ((!is_equation && !condition.is(Op::Less) && !condition.is(Op::LessOrEqual)) ||
        condition.operands[0].dtype != DType::I64)
      return std::nullopt;
    const Expr slack = condition.operands[1] - condition.operands[0] -
                       routine::index(condition.is(Op::Less) ? 1 : 0);
    Indices dimensions;
    const std::optional<std::string> form = affine(slack, 1, &dimensions);
    if (!form) return std::nullopt;
    return fmt::format("affine_set<({}) : ({} {} 0)>({})",
                       join(dims(count_up(0, std::ssize(dimensions)))), *form,
                       is_equation ? "==" : ">=", join(dimensions));
  }

  std::string as_index(const Expr& expr) {
    return out_.define(fmt::format("arith.index_cast {} : i64 to index", value(expr).name));
  }

  /// The dialect that can reach an element, and the text "%buffer[indices] : type".
  std::pair<std::string_view, std::string> place_of(const Expr& element) {
    const bool is_affine =
        std::ranges::all_of(element.operands, [&](const Expr& x) { return affine(x).has_value(); });
    Indices indices;
    for (const Expr& position : element.operands)
      indices.push_back(is_affine ? affine(position).value_or("") : as_index(position));
    return {is_affine ? "affine" : "memref",
            fmt::format("{}[{}] : {}", buffers_[element.id], join(indices),
                        memref(source_.tensors[element.id].type))};
  }

  Scalar value(const Expr& expr) {
    if (expr.form == ExprForm::Number) return out_.scalar(value_of(expr));
    if (expr.form == ExprForm::Element) {
      const auto [dialect, place] = place_of(expr);
      return {out_.define(fmt::format("{}.load {}", dialect, place)), expr.dtype};
    }
    if (expr.form == ExprForm::Counter) {
      const Counter& counter = counters_[expr.id];
      const Scalar own{out_.define(fmt::format("arith.index_cast {} : index to i64", counter.name)),
                       DType::I64};
      return counter.sign > 0 ? own : elementwise(out_, Operation(Op::Neg), {own});
    }
    Scalars x;
    for (const Expr& operand : expr.operands) x.push_back(value(operand));
    if (expr.is(Op::Cast)) return convert(out_, x[0], expr.dtype);
    if (expr.is(Op::Where)) return select(out_, x[0], x[1], x[2]);
    return elementwise(out_, Operation(expr.op), x);
  }

  void emit(const routine::Block& block) {
    for (const routine::Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->emit(kind); }, stmt.kind);
  }

  /// Nothing is freed, since the passes that move allocations expect to come before that.
  void emit(const routine::Declare& local) {
    const TensorType& type = source_.tensors[local.tensor].type;
    buffers_[local.tensor] = out_.define("memref.alloc() : " + memref(type));
    const Scalar zero = out_.scalar(type.dtype, 0);
    Indices point;
    for (const int64_t dim : type.shape)
      out_.open(fmt::format("affine.for {} = 0 to {} ", point.emplace_back(out_.fresh()), dim));
    out_.line(fmt::format("affine.store {}, {}[{}] : {}", zero.name, buffers_[local.tensor],
                          join(point), memref(type)));
    for (size_t axis = 0; axis < point.size(); ++axis) out_.close();
  }

  void emit(const routine::Assign& assign) {
    const Scalar stored = value(assign.adds ? assign.target + assign.value : assign.value);
    const auto [dialect, place] = place_of(assign.target);
    out_.line(fmt::format("{}.store {}, {}", dialect, stored.name, place));
  }

  void emit(const routine::Loop& loop) {
    const int64_t sign = loop.step > 0 ? 1 : -1;
    const std::optional<std::string> from = affine_bound(loop.from, sign, Op::Max);
    const std::optional<std::string> to = affine_bound(loop.to, sign, Op::Min);
    const Counter own{out_.fresh(), sign, from && to};
    if (from && to) {
      out_.open(
          fmt::format("affine.for {} = {} to {} step {} ", own.name, *from, *to, sign * loop.step));
    } else {
      const Indices bounds{as_index(sign > 0 ? loop.from : -loop.from),
                           as_index(sign > 0 ? loop.to : -loop.to), out_.index(sign * loop.step)};
      out_.open(
          fmt::format("scf.for {} = {} to {} step {} ", own.name, bounds[0], bounds[1], bounds[2]));
    }
    counters_[loop.counter] = own;
    emit(loop.body);
    out_.close();
  }

  void emit(const routine::Branch& branch) {
    const std::optional<std::string> set = affine_set(branch.condition);
    out_.open(set ? "affine.if " + *set + " " : "scf.if " + value(branch.condition).name + " ");
    emit(branch.body);
    if (!branch.otherwise.empty()) {
      out_.close();
      out_.open("else ");
      emit(branch.otherwise);
    }
    out_.close();
  }

  Writer& out_;
  const routine::Routine& source_;
  // By their numbers in the routine.
  std::vector<std::string> buffers_;
  std::vector<Counter> counters_;
};

}  // namespace

Ssas emit_routine(Writer& out, const routine::Routine& source, const Ssas& operands) {
  return RoutineEmitter(out, source).run(operands);
}

}  // namespace tgauge::mlir
