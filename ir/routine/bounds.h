#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/routine/routine.h"

/// What can be known of a routine's integers without running it.
namespace tgauge::routine {

/// A constant plus multiples of counters.
struct Linear {
  int64_t constant = 0;
  std::map<size_t, int64_t> factors;

  Linear plus(const Linear& other, int64_t times = 1) const;
};

/// Nothing, unless it is an i64 of that form, with numbers too small to wrap.
std::optional<Linear> linear_form(const Expr& expr);
Expr expr_of(const Linear& form);

/// The ranges of the counters of the loops that are open.
class Ranges {
 public:
  /// Call this on the way into each loop. It gives the most iterations that the loop can have,
  /// and nothing if that takes a limit which it lacks.
  std::optional<int64_t> enter(const Loop& loop);

  std::optional<int64_t> most(const Expr& expr) const { return greatest(ceilings(expr, 1)); }
  std::optional<int64_t> least(const Expr& expr) const;

 private:
  struct Range {
    std::optional<int64_t> least;
    std::optional<int64_t> most;
  };

  /// Forms of which none is below `sign * expr`.
  std::vector<Linear> ceilings(const Expr& expr, int64_t sign) const;
  /// What the lowest of some ceilings is at most.
  std::optional<int64_t> greatest(const std::vector<Linear>& forms) const;

  std::map<size_t, Range> counters_;
};

}  // namespace tgauge::routine
