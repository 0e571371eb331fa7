#pragma once

#include "check/checker.h"

namespace tgauge {

/// The spread of legal answers at some values along a program, and the compiler's error there. The
/// compiler runs once more, with those values as outputs. That may switch fusions off, so none is
/// inside the part in which `outcome` has found a failure.
DepthProfile error_by_depth(Checker& checker, const Case& test_case, const Outcome& outcome,
                            const ShowProgress& on_progress);

}  // namespace tgauge
