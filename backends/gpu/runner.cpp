#include "backends/gpu/runner.h"

#include "backends/gpu/driver.h"
#include "backends/gpu/execution.h"
#include "backends/gpu/ptx.h"
#include "backends/gpu/toolkit.h"
#include "ir/base/error.h"
#include "simulator/simulator.h"
#include "targets/run_error.h"

namespace tgauge::gpu {
namespace {

constexpr int kOldestArchitecture = 80;

Verdict verdict_for(DeviceError::Kind kind) {
  using enum DeviceError::Kind;
  switch (kind) {
    case BadModule: return Verdict::CompileError;
    case Unsupported: return Verdict::Unsupported;
    case Memory: return Verdict::MemoryError;
    default: return Verdict::Crash;
  }
}

template <class Work>
auto as_verdicts(Work work) {
  try {
    return work();
  } catch (const DeviceError& error) {
    throw RunError(verdict_for(error.kind), error.what());
  }
}

std::unique_ptr<Device> device_for(const Engine& engine) {
  if (!engine.is_simulated) return open_gpu();
  return make_simulator({engine.architecture.value_or(kNewestArchitecture), engine.seed});
}

}  // namespace

Kernels::Kernels(Module lowered, int opt_level)
    : module(std::move(lowered)), ptx(ptx_text(module, opt_level)) {}

Runner::Runner(const Engine& engine)
    : device_(device_for(engine)),
      architecture_(engine.architecture.value_or(device_->architecture() >= kNewestArchitecture
                                                     ? kNewestArchitecture
                                                     : kOldestArchitecture)) {
  require(device_->architecture() >= architecture_,
          "the GPU is an sm_{}, and can't run sm_{}; --target cuda-sim needs none",
          device_->architecture(), architecture_);
  libdevice();
}

std::vector<Tensor> Runner::run(const Kernels& kernels, const std::vector<Tensor>& inputs) {
  return as_verdicts([&] { return Execution(*device_, kernels.module, kernels.ptx).run(inputs); });
}

std::vector<double> Runner::time(const Kernels& kernels, const std::vector<Tensor>& inputs) {
  return as_verdicts([&] {
    Execution execution(*device_, kernels.module, kernels.ptx);
    execution.run(inputs);
    return execution.time_kernels();
  });
}

}  // namespace tgauge::gpu
