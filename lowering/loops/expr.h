#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/graph/graph.h"

/// The scalar expressions of the loop IR.
namespace tgauge::loops {

enum class BufferId : uint32_t {};

constexpr size_t index_of(BufferId id) { return static_cast<size_t>(id); }

/// The owner of a counter that the lowering adds for itself.
inline constexpr auto kNoOwner = static_cast<BufferId>(UINT32_MAX);

/// Names a loop by the value that it computes, so that changing one nest renames no other. The
/// copies that a step makes of a loop share its id.
struct LoopId {
  BufferId owner;
  std::string name;

  auto operator<=>(const LoopId&) const = default;
};

/// Integers wrap. A float operation rounds once to its dtype; halves are computed in f32 first.
enum class Opcode : uint8_t {
  // clang-format off
  Add, Sub, Mul,
  Div,         ///< Integers truncate.
  Rem,         ///< Takes the dividend's sign.
  Pow,         ///< Of two f64, or of two 64-bit integers with the exponent read as unsigned.
  Min, Max,    ///< Propagate NaN.
  And, Xor, ShiftLeft, ShiftRight,
  Equal, Less, LessOrEqual,
  Neg, Abs, Floor, RoundEven, Sqrt,
  Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf,  ///< As in the C library.
  Cast,        ///< To the expression's dtype, with at most one rounding.
  Select,      ///< Evaluates all three operands.
  // clang-format on
};

/// For a function of the C library, its name there.
std::string_view to_string(Opcode opcode);
size_t operand_count(Opcode opcode);

constexpr bool is_comparison(Opcode opcode) {
  return opcode >= Opcode::Equal && opcode <= Opcode::LessOrEqual;
}

/// Those that no instruction computes.
constexpr bool is_function(Opcode opcode) {
  return opcode == Opcode::Pow || (opcode >= Opcode::Exp && opcode <= Opcode::Erf);
}

struct ExprNode;

/// An immutable tree. Copies share it.
class Expr {
 public:
  Expr(DType dtype, ExprNode node);

  DType dtype() const { return dtype_; }
  const ExprNode& node() const { return *node_; }
  /// Null if the expression is of another kind.
  template <class Kind>
  const Kind* as() const;

 private:
  DType dtype_;
  std::shared_ptr<const ExprNode> node_;
};

using Exprs = std::vector<Expr>;

/// An integer or a boolean. A u64 is stored by its bits.
struct Integer {
  int64_t value;
};

/// A value that the expression's float dtype holds exactly.
struct Real {
  double value;
};

/// An i64: a constant plus multiples of loop counters.
struct Affine {
  int64_t constant = 0;
  std::map<LoopId, int64_t> coefficients;

  int64_t coefficient(const LoopId& loop) const;
  Affine plus(const Affine& other, int64_t times = 1) const;
  bool operator==(const Affine&) const = default;
};

/// An element of a buffer. Each index is an i64, and is `Affine` wherever the op allows.
struct Element {
  BufferId buffer;
  Exprs indices;
};

struct Apply {
  Opcode opcode;
  Exprs operands;
};

struct ExprNode {
  std::variant<Integer, Real, Affine, Element, Apply> kind;
};

template <class Kind>
const Kind* Expr::as() const {
  return std::get_if<Kind>(&node_->kind);
}

/// The first element of `data`.
Expr literal(const Tensor& data);
/// The dtype must hold `value` exactly.
Expr literal(DType dtype, double value);
Expr index(int64_t value);
Expr index(Affine form);
Expr counter(const LoopId& loop);

/// The value that `combine` (Add, Mul, Min or Max) gives for no terms.
Expr identity_of(Opcode combine, DType dtype);

/// For any opcode but `Cast`.
Expr compute(Opcode opcode, Exprs operands);
/// Adds nothing if `x` has that dtype.
Expr cast(const Expr& x, DType dtype);
Expr select(const Expr& condition, const Expr& yes, const Expr& no);

// These keep affine operands affine. A plain number stands for an index.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, int64_t factor);
inline Expr operator+(const Expr& a, int64_t b) { return a + index(b); }
inline Expr operator-(const Expr& a, int64_t b) { return a - index(b); }

inline Expr operator*(const Expr& a, const Expr& b) { return compute(Opcode::Mul, {a, b}); }
inline Expr operator<(const Expr& a, const Expr& b) { return compute(Opcode::Less, {a, b}); }
inline Expr operator<=(const Expr& a, const Expr& b) {
  return compute(Opcode::LessOrEqual, {a, b});
}

/// That all of at least one condition hold.
Expr all_of(const Exprs& conditions);

}  // namespace tgauge::loops
