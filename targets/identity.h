#pragma once

#include <optional>
#include <string>

#include "targets/target.h"

namespace tgauge {

/// Text that changes whenever the compiler does. Returns `nullopt` if the target has no version or
/// no revision. Its compiler may then have changed unseen, as behind a wrapper script, so no stored
/// result may stand in for asking it again.
std::optional<std::string> identity_of(const Target& target);

}  // namespace tgauge
