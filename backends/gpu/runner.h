#pragma once

#include <memory>

#include "backends/gpu/device.h"
#include "backends/gpu/engine.h"
#include "ir/case/case.h"
#include "lowering/options.h"

namespace tgauge::gpu {

/// Compiles cases for one device and runs them, in a worker.
class Runner {
 public:
  /// Rejects a machine that lacks the GPU or libdevice.
  explicit Runner(const Engine& engine);

  int architecture() const { return architecture_; }

  /// The outputs, or else one tensor with the seconds of several runs. Throws a `RunError`.
  std::vector<Tensor> run(const Case& subject, const LoweringOptions& options, bool is_timed);

 private:
  std::unique_ptr<Device> device_;
  int architecture_;
};

}  // namespace tgauge::gpu
