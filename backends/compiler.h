#pragma once

#include <memory>
#include <string_view>

#include "targets/compiler.h"

namespace tgauge {

/// The built-in compiler in this very process, for a target such as "loops", "cpu:O2" or
/// "cuda-sim:sm_80". Whatever would end a worker ends this process. Only one of its executables may
/// exist at a time. Rejects a fault that the target would ignore, and a GPU that is missing.
std::unique_ptr<Compiler> make_builtin_compiler(std::string_view target,
                                                std::string_view fault = {});

}  // namespace tgauge
