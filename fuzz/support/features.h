#pragma once

#include <string>

#include "fuzz/generator/policy.h"
#include "targets/compiler.h"

namespace tgauge {

/// Rejects a policy with loop programs or gradients for a target that takes none.
void check_features(Compiler& compiler, const std::string& name, const Policy& policy);

/// Adds to the policy each kind of dynamic model that the compiler takes, and fused ops and narrow
/// dtypes if it takes those. A policy that names its ops, or has more than ONNX has, stays as it
/// is.
void add_extensions(Compiler& compiler, Policy& policy);

/// Spends the policy's nodes where they are cheap and telling on this kind of compiler.
void suit_compiler(const Compiler& compiler, Policy& policy);

}  // namespace tgauge
