#pragma once

#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

/// A result overwrites an operand that dies in its kernel.
inline constexpr Part kInPlace{Stage::Bufferised, "in place"};
/// A result takes the storage of a value that died earlier.
inline constexpr Part kReuse{Stage::Bufferised, "reuse"};

/// Lets results share storages. Each storage must be written by one kernel at most.
Program bufferised(Program program, const LoweringOptions& options);

}  // namespace tgauge::loops
