#include "lowering/schedule/solver.h"

#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>

namespace tgauge::loops {
namespace {

/// A few milliseconds' worth.
constexpr unsigned long kMostOperations = 20'000;

isl_ctx* context() {
  thread_local const std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> own = [] {
    isl_ctx* made = isl_ctx_alloc();
    isl_options_set_on_error(made, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(made, kMostOperations);
    return decltype(own)(made, isl_ctx_free);
  }();
  return own.get();
}

/// Integer points under linear constraints. After an error, isl passes null from call to call.
class Polyhedron {
 public:
  /// A variable's number, and its factor.
  using Terms = std::vector<std::pair<size_t, int64_t>>;

  explicit Polyhedron(size_t variables) {
    isl_ctx_reset_operations(context());
    isl_ctx_reset_error(context());
    set_ = isl_basic_set_universe(isl_space_set_alloc(context(), 0, variables));
  }
  ~Polyhedron() { isl_basic_set_free(set_); }
  Polyhedron(const Polyhedron&) = delete;
  Polyhedron& operator=(const Polyhedron&) = delete;

  void is_zero(const Terms& terms, int64_t constant) {
    add(isl_constraint_alloc_equality, terms, constant);
  }
  void is_not_negative(const Terms& terms, int64_t constant) {
    add(isl_constraint_alloc_inequality, terms, constant);
  }
  bool is_surely_empty() const { return isl_basic_set_is_empty(set_) == isl_bool_true; }

 private:
  void add(isl_constraint* (*make)(isl_local_space*), const Terms& terms, int64_t constant) {
    isl_constraint* constraint = make(isl_basic_set_get_local_space(set_));
    for (const auto& [variable, factor] : terms) {
      constraint =
          isl_constraint_set_coefficient_val(constraint, isl_dim_set, static_cast<int>(variable),
                                             isl_val_int_from_si(context(), factor));
    }
    constraint =
        isl_constraint_set_constant_val(constraint, isl_val_int_from_si(context(), constant));
    set_ = isl_basic_set_add_constraint(set_, constraint);
  }

  isl_basic_set* set_;
};

}  // namespace

bool is_solvable(const Equations& equations, const Nest& first, const Nest& second,
                 const Orders& orders) {
  Nest both = first;
  both.insert(both.end(), second.begin(), second.end());
  Polyhedron points(both.size());
  for (size_t counter = 0; counter < both.size(); ++counter) {
    points.is_not_negative({{counter, 1}}, 0);
    points.is_not_negative({{counter, -1}}, both[counter]->extent - 1);
  }
  for (size_t depth = 0; depth < orders.size(); ++depth) {
    const int64_t sign = orders[depth] == Order::Later ? 1 : -1;
    const Polyhedron::Terms distance = {{depth, sign}, {first.size() + depth, -sign}};
    if (orders[depth] == Order::Same) {
      points.is_zero(distance, 0);
    } else {
      points.is_not_negative(distance, -1);
    }
  }
  for (const auto& [left, right] : equations) {
    Polyhedron::Terms terms;
    for (size_t counter = 0; counter < both.size(); ++counter) {
      const LoopId& loop = both[counter]->id;
      terms.emplace_back(
          counter, counter < first.size() ? left.coefficient(loop) : -right.coefficient(loop));
    }
    points.is_zero(terms, left.constant - right.constant);
  }
  return !points.is_surely_empty();
}

}  // namespace tgauge::loops
