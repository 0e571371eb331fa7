#include <numeric>

#include "simulator/errors.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

std::string text(Dims dims) { return fmt::format("({}, {}, {})", dims.x, dims.y, dims.z); }

bool fits(Dims dims, Dims limit) {
  return dims.x - 1 < limit.x && dims.y - 1 < limit.y && dims.z - 1 < limit.z;
}

void check_arguments(const Module& module, const Function& kernel, const Launch& launch) {
  if (launch.arguments.size() != kernel.parameters.size()) {
    fail(Problem::BadCall, "wrong number of arguments: {} for the {} parameters of {}",
         launch.arguments.size(), kernel.parameters.size(), kernel.name);
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const Variable& parameter = module.privates[kernel.parameters[index]];
    if (launch.arguments[index].size() != parameter.size) {
      fail(Problem::BadCall, "wrong size of an argument: {} bytes for the {} of {}",
           launch.arguments[index].size(), parameter.size, parameter.name);
    }
  }
}

void check_shape(const Function& kernel, const Launch& launch) {
  if (!fits(launch.grid, {INT32_MAX, UINT16_MAX, UINT16_MAX}))
    fail(Problem::BadCall, "invalid grid: {} for {}", text(launch.grid), kernel.name);
  const std::string block = text(launch.block);
  if (!fits(launch.block, {1024, 1024, 64}) || volume(launch.block) > 1024)
    fail(Problem::BadCall, "invalid block: {} for {}", block, kernel.name);
  if (kernel.max_threads && volume(launch.block) > *kernel.max_threads)
    fail(Problem::BadCall, "invalid block: {} exceeds the .maxntid of {}", block, kernel.name);
  if (kernel.required_block && text(*kernel.required_block) != block)
    fail(Problem::BadCall, "invalid block: {} isn't the .reqntid of {}", block, kernel.name);
}

void check_shared_memory(const Machine& machine, const Function& kernel, const Launch& launch) {
  const size_t bytes = machine.module.static_shared_bytes(kernel) + launch.dynamic_shared_bytes;
  const size_t limit = max_shared_bytes(machine.options.architecture);
  if (bytes > limit) {
    fail(Problem::BadCall, "too much shared memory: {} bytes of at most {} for {}", bytes, limit,
         kernel.name);
  }
}

}  // namespace

void run_launch(Machine& machine, const Launch& launch, Stream stream) {
  const Function& kernel = machine.module.kernel(launch.kernel);
  check_arguments(machine.module, kernel, launch);
  check_shape(kernel, launch);
  check_shared_memory(machine, kernel, launch);
  machine.checker.begin_command(stream, "kernel " + kernel.name);

  // A stride with no factor in common with the count visits each block once.
  const uint64_t count = volume(launch.grid);
  uint64_t number = machine.draw(count);
  uint64_t stride = machine.draw(count);
  while (std::gcd(stride, count) != 1) ++stride;
  Block block(machine, kernel, launch);
  try {
    for (uint64_t done = 0; done < count; ++done, number = (number + stride) % count)
      block.run(position(number, launch.grid));
  } catch (const DeviceError& error) {
    fail(error.kind, "{}, in kernel {}, block {}, thread {}, at {}", error.what(), kernel.name,
         text(block.index), text(position(block.site.thread, launch.block)),
         machine.module.quote(block.site.line));
  }
}

}  // namespace tgauge::gpu::sim
