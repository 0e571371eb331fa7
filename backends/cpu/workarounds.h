#pragma once

#include <llvm-c/Types.h>

namespace tgauge::cpu {

/// Without AVX-512, LLVM 22's fast code generator folds the load of a selected float into a blend,
/// which reads 16 bytes. A freeze keeps the two apart; it must come after the optimiser, which
/// would move it.
void keep_loads_out_of_selects(LLVMModuleRef module);

}  // namespace tgauge::cpu
