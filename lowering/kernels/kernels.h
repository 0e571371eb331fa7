#pragma once

#include "lowering/kernels/kernel_builder.h"

/// The loops of each primitive.
namespace tgauge::loops {

/// For any primitive but Reshape, which is always a view.
void write_kernel(KernelBuilder& kernel);

// elementwise.cpp
void lower_elementwise(KernelBuilder& kernel);
/// One element of the result, which has `dtype`, with the op's attributes at their defaults.
Expr scalar_result(Primitive op, const Exprs& x, DType dtype);

// movement.cpp
void lower_transpose(KernelBuilder& kernel);
void lower_slice(KernelBuilder& kernel);
void lower_concat(KernelBuilder& kernel);
void lower_pad(KernelBuilder& kernel);
void lower_gather(KernelBuilder& kernel);
void lower_scatter(KernelBuilder& kernel);

// reducing.cpp
void lower_reduction(KernelBuilder& kernel, Opcode combine);
void lower_arg_extreme(KernelBuilder& kernel, Opcode extreme);
void lower_cumsum(KernelBuilder& kernel);
void lower_matmul(KernelBuilder& kernel);

// windows.cpp
void lower_conv(KernelBuilder& kernel);
void lower_conv_transpose(KernelBuilder& kernel);
void lower_max_pool(KernelBuilder& kernel);

}  // namespace tgauge::loops
