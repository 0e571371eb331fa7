#pragma once

#include "lowering/faults.h"
#include "lowering/gpu/module.h"

namespace tgauge::gpu {

// For numbers from 0 to 2^31. A GPU divides far faster in 32 bits.
loops::Expr quotient(const loops::Expr& x, int64_t divisor);
loops::Expr remainder(const loops::Expr& x, int64_t divisor);

/// The body itself if there are no conditions.
Ops when_all(const loops::Exprs& conditions, Ops body);
Ops on_first_thread(Ops body);
Ops do_store(loops::Store store);
Ops run(Intrinsic intrinsic, loops::Exprs operands = {});

/// Sets the counters of a perfect nest to those of its iteration number `number`.
Ops enter(const loops::Nest& band, const loops::Expr& number);

/// The kernel that is being written, for the parts that write it.
struct KernelWriter {
  loops::Program& program;
  DeviceKernel& kernel;
  Fault fault;

  loops::BufferId add_registers(std::string name, const TensorType& type);
  loops::BufferId add_shared(std::string name, const TensorType& type, int64_t alignment = 16);

  /// Deals a perfect nest's iterations out to the block's threads.
  Ops spread(const loops::Nest& band, Ops body) const;
};

}  // namespace tgauge::gpu
