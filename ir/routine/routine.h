#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/base/tensor.h"
#include "ir/ops/op.h"

/// The loop program that a `Loops` node holds, as plain data. docs/loops.md has its meaning.
namespace tgauge::routine {

enum class ExprForm : uint8_t { Number, Counter, Element, Apply };

struct Expr {
  ExprForm form = ExprForm::Number;
  DType dtype = DType::I64;
  /// The number of a counter or of a tensor in the routine.
  size_t id = 0;
  Op op = Op::Add;
  /// An element's indices, or what `op` is applied to.
  std::vector<Expr> operands;
  /// A number's value. Its dtype says which of the two.
  double real = 0;
  Wide integer = 0;

  bool is(Op primitive) const { return form == ExprForm::Apply && op == primitive; }
  bool operator==(const Expr&) const = default;
};

using Exprs = std::vector<Expr>;

struct Stmt;
using Block = std::vector<Stmt>;

/// A local tensor starts anew, as zeros.
struct Declare {
  size_t tensor;
};

struct Assign {
  Expr target;
  Expr value;
  /// `+=`
  bool adds = false;
};

struct Loop {
  size_t counter;
  Expr from;
  Expr to;
  int64_t step = 1;
  /// The most iterations that it may have.
  std::optional<int64_t> limit;
  Block body;
};

struct Branch {
  Expr condition;
  Block body;
  Block otherwise;
};

struct Stmt {
  std::variant<Declare, Assign, Loop, Branch> kind;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&kind);
  }
};

enum class Kind : uint8_t { In, Out, Var };

struct Variable {
  std::string name;
  TensorType type;
  Kind kind;
};

struct Routine {
  /// The operands and the results are in the node's order. A local that is never declared is idle.
  std::vector<Variable> tensors;
  /// Their names. Loops that aren't nested may share one.
  std::vector<std::string> counters;
  Block body;

  /// Changes the name if it is taken.
  size_t add_tensor(std::string name, TensorType type, Kind kind);
  size_t add_counter(std::string name);
  std::vector<size_t> tensors_of(Kind kind) const;
  /// Casts the indices to i64. Rejects a wrong number of them.
  Expr element(size_t tensor, Exprs indices = {}) const;
};

/// Rounds `value` to the dtype.
Expr number(DType dtype, double value);
Expr index(int64_t value);
Expr counter(size_t id);
/// A number as a scalar.
Tensor value_of(const Expr& number);

/// For any primitive of the language but `Cast`. Rejects operands that it doesn't take.
Expr apply(Op op, Exprs operands);
/// Adds nothing if `x` has that dtype.
Expr cast(Expr x, DType dtype);
/// Rejects anything but an integer.
Expr as_index(Expr x);
Expr select(Expr condition, Expr yes, Expr no);
Expr negation(Expr condition);

inline Expr operator-(Expr a) { return apply(Op::Neg, {std::move(a)}); }
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
Expr operator<(Expr a, Expr b);

/// How a primitive is written, and what it takes.
struct Spelling {
  Op op;
  std::string_view text;
  size_t operands;
  DTypeSet dtypes;
  /// How tightly an infix operator binds. It is 0 for a function.
  int strength = 0;
};

inline constexpr int kOrStrength = 1;
inline constexpr int kAndStrength = 2;
inline constexpr int kNotStrength = 3;
inline constexpr int kComparisonStrength = 4;
inline constexpr int kSumStrength = 5;
inline constexpr int kProductStrength = 6;
inline constexpr int kSignStrength = 7;

std::span<const Spelling> spellings();
const Spelling& spelling_of(Op op);

}  // namespace tgauge::routine
