#pragma once

#include <functional>
#include <memory>

#include "backends/gpu/engine.h"
#include "ir/case/case.h"
#include "lowering/options.h"
#include "simulator/device.h"

namespace tgauge::gpu {

/// Compiles cases for one device and runs them, in a worker.
class Runner {
 public:
  /// Rejects a machine that lacks the GPU or libdevice.
  explicit Runner(const Engine& engine);

  int architecture() const { return architecture_; }

  /// Gives the outputs for some inputs, or else one tensor with the seconds of several runs.
  using Compiled = std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs)>;

  /// Both of these throw a `RunError`, and so does what is compiled.
  Compiled compile(const Case& subject, const LoweringOptions& options, bool is_timed);
  std::vector<Tensor> run(const Case& subject, const LoweringOptions& options, bool is_timed) {
    return compile(subject, options, is_timed)(subject.graph.input_data());
  }

 private:
  std::unique_ptr<Device> device_;
  int architecture_;
};

}  // namespace tgauge::gpu
