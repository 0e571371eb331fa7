#pragma once

#include <cstdint>

#include "ir/base/dtype.h"
#include "ir/ops/op.h"

namespace tgauge::reference {

/// An integer or boolean element. It is one value unless it comes from a float that is unsure.
struct Int {
  Wide exact = 0;
  Wide lo = 0;
  Wide hi = 0;
  /// Bit k is set if lo + k is ruled out. This lets ArgMax keep a set of candidates.
  uint64_t holes = 0;

  static Int of(Wide value) { return {value, value, value}; }
  /// The exact value is moved into the range if it lies outside.
  static Int between(Wide exact, Wide lo, Wide hi);
  static Int truth(bool exact, bool may_be_true, bool may_be_false) {
    return between(exact ? 1 : 0, may_be_false ? 0 : 1, may_be_true ? 1 : 0);
  }

  bool is_single() const { return lo == hi; }
  bool contains(Wide value) const;
  /// Also allows whatever `other` does. The exact value stays.
  void include(const Int& other);
};

/// Arithmetic in one integer dtype. It throws `Undefined` for what has no defined result.
class IntArithmetic {
 public:
  IntArithmetic(DType dtype, bool traps_overflow)
      : dtype_(dtype), traps_overflow_(traps_overflow) {}

  Int add(const Int& a, const Int& b) const;
  Int subtract(const Int& a, const Int& b) const;
  Int multiply(const Int& a, const Int& b) const;
  Int divide(const Int& a, const Int& b) const;
  /// With `truncated` the result takes the dividend's sign, and else the divisor's.
  Int modulo(const Int& a, const Int& b, bool truncated) const;
  Int power(const Int& base, const Int& exponent) const;
  Int absolute(const Int& x) const;
  Int shift(const Int& x, const Int& amount, bool left) const;
  /// For BitwiseAnd and BitwiseXor.
  Int bitwise(Op op, const Int& a, const Int& b) const;
  /// From any integer dtype.
  Int convert(const Int& x) const;

 private:
  Wide wrapped(Wide value) const;
  Int fitted(Wide exact, Wide lo, Wide hi) const;
  Int anything(Wide exact) const { return {wrapped(exact), lowest(dtype_), highest(dtype_)}; }
  void check_divisor(const Int& a, const Int& b) const;

  DType dtype_;
  bool traps_overflow_;
};

Int maximum(const Int& a, const Int& b);
Int minimum(const Int& a, const Int& b);

}  // namespace tgauge::reference
