#pragma once

#include "targets/target.h"

/// The compilers that come as Python packages, besides ONNX Runtime. Each name may go on with
/// ":OPTIONS", which its adapter reads.
namespace tgauge {

std::unique_ptr<Target> make_openvino_target(const TargetOptions& options);
std::unique_ptr<Target> make_tvm_target(const TargetOptions& options);
std::unique_ptr<Target> make_iree_target(const TargetOptions& options);
std::unique_ptr<Target> make_xla_target(const TargetOptions& options);
std::unique_ptr<Target> make_inductor_target(const TargetOptions& options);

}  // namespace tgauge
