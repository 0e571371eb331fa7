#pragma once

#include "targets/compiler.h"
#include "targets/options.h"

namespace tgauge {

/// "mlir", which runs the passes in each case's schedule, or "mlir:PASS,PASS" or "mlir:none".
std::unique_ptr<Compiler> start_mlir(const TargetOptions& options);

/// The module that the target compiles, under a comment with the commands that run it.
std::string mlir_reproducer(const Case& test_case);

}  // namespace tgauge
