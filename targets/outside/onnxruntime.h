#pragma once

#include "targets/target.h"

namespace tgauge {

/// "onnxruntime" or "onnxruntime:LEVEL".
std::unique_ptr<Target> make_onnxruntime_target(const TargetOptions& options);

}  // namespace tgauge
