#pragma once

#include "targets/compiler.h"
#include "targets/options.h"

namespace tgauge {

/// "exec:PROGRAM", which is run as `PROGRAM MODEL.onnx INPUT_DIR OUTPUT_DIR` for each case.
std::unique_ptr<Compiler> start_users_program(const TargetOptions& options);

}  // namespace tgauge
