#pragma once

#include <vector>

#include "fuzz/generator/draft.h"
#include "ir/routine/routine.h"

/// How the generator makes loop programs. Each index stays in bounds, since the range of each
/// counter is known, and each loop ends.
namespace tgauge::routines {

using routine::Expr;

/// An i64, with the ends of what it may be.
struct Bounded {
  Expr expr;
  int64_t least;
  int64_t most;

  int64_t width() const { return most - least; }
};

/// A loop program under construction, and what its next statement may use.
struct Scope {
  Draft& draft;
  Choices& choose;
  /// That of the values.
  DType dtype;
  routine::Routine routine;
  ValueIds operands;

  /// The operands that hold values, some in another dtype.
  std::vector<size_t> sources;
  /// The results and locals that hold values.
  std::vector<size_t> places;
  /// The locals that count something.
  std::vector<size_t> cursors;
  /// Of the loops that are open.
  std::vector<Bounded> counters;
  /// The counter that usually indexes each axis.
  std::vector<Bounded> axes;
  /// The tensor that the nest is about.
  size_t subject = 0;

  const Shape& shape_of(size_t tensor) const { return routine.tensors[tensor].type.shape; }

  size_t add_operand(const std::string& name, const Wire& value) {
    operands.push_back(value.id());
    return routine.add_tensor(name, value.type(), routine::Kind::In);
  }
};

// indices.cpp
Expr draw_element(Scope& scope, size_t tensor);
/// From `least` to `most`, out of a new operand that the innermost counter indexes.
Bounded draw_looked_up(Scope& scope, int64_t least, int64_t most);

// values.cpp
/// An element of an operand.
Expr draw_source(Scope& scope);
Expr draw_value(Scope& scope, int depth);
Expr draw_condition(Scope& scope);

}  // namespace tgauge::routines
