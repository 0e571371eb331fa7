#pragma once

#include "targets/target.h"

namespace tgauge {

/// "mlir", which runs the passes in each case's schedule, or "mlir:PASS,PASS" or "mlir:none".
std::unique_ptr<Target> make_mlir_target(const TargetOptions& options);

/// The module that the target compiles, under a comment with the commands that run it.
std::string mlir_reproducer(const Case& subject);

}  // namespace tgauge
