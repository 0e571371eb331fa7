#pragma once

#include "targets/target.h"

namespace tgauge {

/// "exec:PROGRAM", which is run as `PROGRAM MODEL.onnx INPUT_DIR OUTPUT_DIR` for each case.
std::unique_ptr<Target> make_exec_target(const TargetOptions& options);

}  // namespace tgauge
