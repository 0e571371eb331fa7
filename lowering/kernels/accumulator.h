#pragma once

#include "lowering/kernels/kernel_builder.h"

namespace tgauge::loops {

/// Whether updates of one element may come in any order.
bool may_reorder(Opcode combine, DType dtype, const Contract& contract);

/// Running sums, products or extremes of the kernel's dtype, kept as wide as the contract says.
class Accumulator {
 public:
  /// One for each element of the result, in the result itself if that is wide enough.
  Accumulator(KernelBuilder& kernel, Opcode combine);
  /// One for each point of `shape`, apart from the result.
  Accumulator(KernelBuilder& kernel, Opcode combine, const Shape& shape);

  void start(const Point& point);
  void take(const Point& point, const Expr& term);
  void take_product(const Point& point, const Expr& a, const Expr& b);
  /// A term that comes after all the others, whatever the contract says.
  void take_last(const Point& point, const Expr& term);
  /// What has been taken so far, rounded to the kernel's dtype.
  Expr value(const Point& point) const;
  /// Leaves that in the result.
  void finish(const Point& point);

 private:
  KernelBuilder& kernel_;
  Opcode combine_;
  DType dtype_;
  BufferId totals_;
};

}  // namespace tgauge::loops
