#pragma once

#include "ir/ops/op_table.h"
#include "lowering/kernels/kernel_builder.h"

/// The loops of each op that reaches them.
namespace tgauge::loops {

using Kernels = OpTable<void (*)(KernelBuilder&)>;

const Kernels& kernels();

// The rows of that table, a file for each family.
Kernels::Part elementwise_kernels();
Kernels::Part movement_kernels();
Kernels::Part reducing_kernels();
Kernels::Part window_kernels();

/// One element of the result of an elementwise primitive, with the op's attributes at their
/// defaults. The result has `dtype`.
Expr scalar_result(Op op, const Exprs& x, DType dtype);

}  // namespace tgauge::loops
