#include "lowering/kernels/kernels.h"

#include "lowering/routines/kernel.h"

namespace tgauge::loops {
namespace {

void lower_loop_program(KernelBuilder& kernel) {
  kernel.add_loop_program(loops_for(kernel.op().program(), kernel.operand_buffers(),
                                    kernel.result_buffers(), kernel.program(),
                                    kernel.options().contract));
}

void removed_earlier(KernelBuilder& kernel) {
  broken(fmt::format("a {} node reached the kernels", kernel.op().name()));
}

void refuse(KernelBuilder& kernel) {
  unsupported("the op {} is not supported", kernel.op().name());
}

}  // namespace

const Kernels& kernels() {
  static const Kernels table{
      elementwise_kernels(),
      movement_kernels(),
      reducing_kernels(),
      window_kernels(),
      {"lowering/kernels/kernels.cpp",
       {{{Op::Loops}, lower_loop_program},
        {{Op::BitCast}, refuse},
        // A Reshape always becomes a view, and a Gradient the nodes of its backward pass.
        {{Op::Reshape, Op::Gradient}, removed_earlier}}}};
  return table;
}

}  // namespace tgauge::loops
