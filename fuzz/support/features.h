#pragma once

#include <string>

#include "fuzz/generator/policy.h"
#include "targets/compiler.h"

namespace tgauge {

/// Rejects a policy with loop programs or gradients for a target that takes none.
void check_features(Compiler& compiler, const std::string& name, const Policy& policy);

}  // namespace tgauge
