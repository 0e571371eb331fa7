#include "ir/routine/bounds.h"

#include <algorithm>
#include <cstdlib>

#include "ir/base/limits.h"

namespace tgauge::routine {
namespace {

/// With bounds within their limit, no sum of a nest's terms then leaves 64 bits.
constexpr int64_t kLargestFactor = int64_t{1} << 16;
constexpr size_t kMostCeilings = 16;

bool is_small(const Linear& form) {
  return std::abs(form.constant) <= limits::kLoopBound &&
         std::ranges::all_of(form.factors, [](const auto& term) {
           return std::abs(term.second) <= kLargestFactor;
         });
}

std::optional<int64_t> small_number(const Expr& expr) {
  const std::optional<Linear> form = linear_form(expr);
  if (!form || !form->factors.empty() || std::abs(form->constant) > kLargestFactor)
    return std::nullopt;
  return form->constant;
}

std::optional<Linear> combined(const Expr& expr) {
  if (!expr.is(Op::Add) && !expr.is(Op::Sub) && !expr.is(Op::Mul) && !expr.is(Op::Neg))
    return std::nullopt;
  std::optional<Linear> a = linear_form(expr.operands.front());
  if (!a) return a;
  if (expr.is(Op::Neg)) return Linear().plus(*a, -1);
  std::optional<Linear> b = linear_form(expr.operands.back());
  if (!b) return b;
  if (!expr.is(Op::Mul)) return a->plus(*b, expr.is(Op::Add) ? 1 : -1);
  const auto scales = [](const Linear& x) {
    return x.factors.empty() && std::abs(x.constant) <= kLargestFactor;
  };
  if (scales(*b)) return Linear().plus(*a, b->constant);
  return scales(*a) ? std::optional(Linear().plus(*b, a->constant)) : std::nullopt;
}

std::vector<Linear> sums(const std::vector<Linear>& left, const std::vector<Linear>& right,
                         int64_t times = 1) {
  std::vector<Linear> all;
  for (const Linear& a : left) {
    for (const Linear& b : right) {
      Linear sum = a.plus(b, times);
      if (all.size() < kMostCeilings && is_small(sum)) all.push_back(std::move(sum));
    }
  }
  return all;
}

}  // namespace

Linear Linear::plus(const Linear& other, int64_t times) const {
  Linear sum = *this;
  sum.constant += other.constant * times;
  for (const auto& [id, factor] : other.factors) {
    sum.factors[id] += factor * times;
    if (sum.factors[id] == 0) sum.factors.erase(id);
  }
  return sum;
}

std::optional<Linear> linear_form(const Expr& expr) {
  if (expr.dtype != DType::I64) return std::nullopt;
  if (expr.form == ExprForm::Counter) return Linear{.factors = {{expr.id, 1}}};
  if (expr.form == ExprForm::Number) {
    if (expr.integer > limits::kLoopBound || expr.integer < -limits::kLoopBound)
      return std::nullopt;
    return Linear{static_cast<int64_t>(expr.integer)};
  }
  std::optional<Linear> form = combined(expr);
  return form && is_small(*form) ? form : std::nullopt;
}

Expr expr_of(const Linear& form) {
  std::optional<Expr> sum;
  const auto take = [&](Expr term, bool subtracts) {
    if (!sum) {
      sum = subtracts ? -std::move(term) : std::move(term);
    } else {
      sum = subtracts ? std::move(*sum) - std::move(term) : std::move(*sum) + std::move(term);
    }
  };
  for (const auto& [id, factor] : form.factors)
    take(std::abs(factor) == 1 ? counter(id) : index(std::abs(factor)) * counter(id), factor < 0);
  if (sum && form.constant != 0) take(index(std::abs(form.constant)), form.constant < 0);
  return sum.value_or(index(form.constant));
}

std::vector<Linear> Ranges::ceilings(const Expr& expr, int64_t sign) const {
  if (const std::optional<Linear> form = linear_form(expr)) return {Linear().plus(*form, sign)};
  if (expr.form != ExprForm::Apply || expr.dtype != DType::I64) return {};
  const Expr& a = expr.operands.front();
  const Expr& b = expr.operands.back();
  switch (expr.op) {
    case Op::Neg: return ceilings(a, -sign);
    case Op::Add: return sums(ceilings(a, sign), ceilings(b, sign));
    case Op::Sub: return sums(ceilings(a, sign), ceilings(b, -sign));
    case Op::Mul: {
      const std::optional<int64_t> right = small_number(b);
      const std::optional<int64_t> factor = right ? right : small_number(a);
      if (!factor) return {};
      return sums({Linear()}, ceilings(right ? a : b, *factor < 0 ? -sign : sign),
                  std::abs(*factor));
    }
    case Op::Min:
    case Op::Max: {
      std::vector<Linear> forms = ceilings(a, sign);
      const std::vector<Linear> others = ceilings(b, sign);
      const std::optional<int64_t> first = greatest(forms);
      const std::optional<int64_t> second = greatest(others);
      if (expr.is(Op::Max) == (sign > 0))
        return first && second ? std::vector{Linear{std::max(*first, *second)}}
                               : std::vector<Linear>();
      // Arithmetic on a value of which only one end is known could wrap.
      if (forms.empty() || others.empty()) return {};
      forms.insert(forms.end(), others.begin(), others.end());
      return forms;
    }
    default: return {};
  }
}

std::optional<int64_t> Ranges::greatest(const std::vector<Linear>& forms) const {
  std::optional<int64_t> lowest;
  for (const Linear& form : forms) {
    std::optional<int64_t> sum = form.constant;
    for (const auto& [id, factor] : form.factors) {
      const Range& range = counters_.at(id);
      const std::optional<int64_t> end = factor > 0 ? range.most : range.least;
      sum = sum && end ? std::optional(*sum + (factor * *end)) : std::nullopt;
    }
    if (sum && std::abs(*sum) <= limits::kLoopBound) lowest = std::min(lowest.value_or(*sum), *sum);
  }
  return lowest;
}

std::optional<int64_t> Ranges::least(const Expr& expr) const {
  const std::optional<int64_t> negated = greatest(ceilings(expr, -1));
  return negated ? std::optional(-*negated) : std::nullopt;
}

std::optional<int64_t> Ranges::enter(const Loop& loop) {
  const bool rises = loop.step > 0;
  const std::optional<int64_t> distance = most(rises ? loop.to - loop.from : loop.from - loop.to);
  counters_[loop.counter] = rises ? Range{least(loop.from), most(loop.to - index(1))}
                                  : Range{least(loop.to + index(1)), most(loop.from)};
  if (!distance) return loop.limit;
  const int64_t stride = std::abs(loop.step);
  const int64_t iterations = (std::max<int64_t>(*distance, 0) + stride - 1) / stride;
  return std::min(iterations, loop.limit.value_or(iterations));
}

}  // namespace tgauge::routine
