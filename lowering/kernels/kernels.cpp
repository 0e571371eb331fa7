#include "lowering/kernels/kernels.h"

namespace tgauge::loops {

void write_kernel(KernelBuilder& kernel) {
  using enum Primitive;
  switch (kernel.primitive()) {
    case Transpose: return lower_transpose(kernel);
    case Slice: return lower_slice(kernel);
    case Concat: return lower_concat(kernel);
    case Pad: return lower_pad(kernel);
    case GatherElements: return lower_gather(kernel);
    case ScatterElements: return lower_scatter(kernel);
    case ReduceSum: return lower_reduction(kernel, Opcode::Add);
    case ReduceProd: return lower_reduction(kernel, Opcode::Mul);
    case ReduceMax: return lower_reduction(kernel, Opcode::Max);
    case ReduceMin: return lower_reduction(kernel, Opcode::Min);
    case ArgMax: return lower_arg_extreme(kernel, Opcode::Max);
    case ArgMin: return lower_arg_extreme(kernel, Opcode::Min);
    case CumSum: return lower_cumsum(kernel);
    case MatMul: return lower_matmul(kernel);
    case Conv: return lower_conv(kernel);
    case ConvTranspose: return lower_conv_transpose(kernel);
    case MaxPool: return lower_max_pool(kernel);
    default: return lower_elementwise(kernel);
  }
}

}  // namespace tgauge::loops
