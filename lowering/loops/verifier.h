#pragma once

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// Checks ids, scopes and dtypes, and that each buffer fits its storage. A failure is an
/// `InternalError`. Whether indices are in bounds is checked when the program runs.
void verify(const Program& program);
/// One kernel over the program's buffers.
void verify(const Program& program, const Kernel& kernel);

}  // namespace tgauge::loops
