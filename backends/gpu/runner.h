#pragma once

#include <memory>

#include "backends/gpu/engine.h"
#include "ir/base/tensor.h"
#include "lowering/gpu/module.h"
#include "simulator/device.h"

namespace tgauge::gpu {

/// A module and its PTX.
struct Kernels {
  /// Throws a `RunError` if LLVM refuses the module.
  Kernels(Module lowered, int opt_level);

  Module module;
  std::string ptx;
};

/// Runs kernels on one device.
class Runner {
 public:
  /// Rejects a machine that lacks the GPU or libdevice.
  explicit Runner(const Engine& engine);

  int architecture() const { return architecture_; }

  // Both of these throw a `RunError` for what the device reports.
  std::vector<Tensor> run(const Kernels& kernels, const std::vector<Tensor>& inputs);
  /// The seconds that each of several runs takes.
  std::vector<double> time(const Kernels& kernels, const std::vector<Tensor>& inputs);

 private:
  std::unique_ptr<Device> device_;
  int architecture_;
};

}  // namespace tgauge::gpu
