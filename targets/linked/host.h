#pragma once

#include <string>

namespace tgauge {

/// The body of a linked target's worker. `name` is the target as the user gave it. Returns the
/// process's exit status.
int serve_linked(const std::string& name);

}  // namespace tgauge
