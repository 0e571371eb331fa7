#pragma once

#include "lowering/kernels/kernel_builder.h"

namespace tgauge::loops {

/// The value that `combine` (Add, Mul, Min or Max) gives for no terms.
Expr identity_of(Opcode combine, DType dtype);

/// A running sum, product or extreme of the kernel's dtype, kept as wide as the contract says.
class Accumulator {
 public:
  /// Starts it at the place where the kernel is being written.
  Accumulator(KernelBuilder& kernel, Opcode combine);

  void take(const Expr& term);
  void take_product(const Expr& a, const Expr& b);
  /// What has been taken so far, rounded to the kernel's dtype.
  Expr value() const { return cast(total_, kernel_.result().dtype); }

 private:
  KernelBuilder& kernel_;
  Opcode combine_;
  Expr total_;
};

}  // namespace tgauge::loops
