#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/generator/choices.h"
#include "ir/case/contract.h"

namespace tgauge::testing {

/// Float arithmetic that takes a contract's freedoms at random. It shares none with the reference.
/// A number is a node of an expression, so that it can be reassociated when it is used.
class LooseArithmetic {
 public:
  using Number = int64_t;

  LooseArithmetic(const Contract& contract, Random& random)
      : contract_(contract), random_(random) {}

  /// Draws how the next node is computed: in which precision, and whether it flushes or reorders.
  void begin_node(DType dtype, bool may_reassociate);

  long double value(Number x) const { return nodes_[x].value; }
  Number leaf(long double value);
  /// A leaf that has been rounded as this node rounds.
  Number rounded(long double value) { return leaf(round(value)); }

  Number negate(Number x);
  Number add(Number a, Number b, int depth = 3);
  Number multiply(Number a, Number b, int depth = 3);
  Number divide(Number a, Number b);
  /// A sum of `terms`, of their products with `factors`, or their product.
  Number fold(std::vector<Number> terms, const std::vector<Number>& factors, bool is_product,
              bool has_accumulator);
  /// Rounds a total that was kept in a wider dtype.
  Number out_of_accumulator(Number total) {
    return contract_.accumulator(dtype_) != dtype_ ? rounded(value(total)) : total;
  }
  /// A result as far from `exact` as the contract lets `function` be.
  Number approximate(Function function, long double exact);

  bool coin() { return random_.below(2) == 0; }
  /// To nearest, with overflow.
  static long double round_to(const FloatFormat& format, long double value);

 private:
  enum class Kind : uint8_t { Leaf, Sum, Product };
  struct Expression {
    long double value;
    Kind kind = Kind::Leaf;
    Number left = 0;
    Number right = 0;
  };

  Number make(Kind kind, Number a, Number b);
  /// An operand of a dot, as the multiplier takes it.
  Number as_multiplied(Number x);
  long double round(long double value);
  long double operand(Number x) const;
  bool rewrites(int depth) { return reassociates_ && depth > 0 && coin(); }

  const Contract& contract_;
  Random& random_;
  std::vector<Expression> nodes_;
  DType dtype_ = DType::F32;
  /// Null where results stay unrounded, as in an FMA.
  const FloatFormat* format_ = nullptr;
  bool flushes_ = false;
  bool reassociates_ = false;
  bool uses_tensor_cores_ = false;
  int error_sign_ = 0;
};

}  // namespace tgauge::testing
