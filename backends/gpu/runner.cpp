#include "backends/gpu/runner.h"

#include "backends/builtin.h"
#include "backends/gpu/driver.h"
#include "backends/gpu/execution.h"
#include "backends/gpu/ptx.h"
#include "backends/gpu/toolkit.h"
#include "ir/base/error.h"
#include "lowering/pipeline.h"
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

std::unique_ptr<Device> device_for(const Engine& engine) {
  if (!engine.is_simulated) return open_gpu();
  return make_simulator({engine.architecture.value_or(kNewestArchitecture), engine.seed});
}

}  // namespace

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

Runner::Compiled Runner::compile(const Case& subject, const LoweringOptions& options,
                                 bool is_timed) {
  Module module = lower_for_gpu(subject.graph, options);
  std::string ptx = ptx_text(module, subject.schedule.opt_level.value_or(kDefaultOptLevel));
  return [this, is_timed, module = std::move(module),
          ptx = std::move(ptx)](const std::vector<Tensor>& inputs) -> std::vector<Tensor> {
    try {
      Execution execution(*device_, module, ptx);
      std::vector<Tensor> outputs = execution.run(inputs);
      if (!is_timed) return outputs;
      const std::vector<double> seconds = execution.time_kernels();
      return {Tensor::from_reals({DType::F64, {std::ssize(seconds)}}, seconds)};
    } catch (const DeviceError& error) {
      throw RunError(verdict_for(error.kind), error.what());
    }
  };
}

}  // namespace tgauge::gpu
