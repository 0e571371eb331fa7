#pragma once

#include "backends/target.h"

namespace tgauge {

/// A user's adapter: "python:FILE.py".
std::unique_ptr<Target> make_python_target(const TargetOptions& options);

/// "onnxruntime" or "onnxruntime:LEVEL".
std::unique_ptr<Target> make_onnxruntime_target(const TargetOptions& options);

}  // namespace tgauge
