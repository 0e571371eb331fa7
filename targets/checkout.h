#pragma once

#include <optional>

#include "ir/base/files.h"

namespace tgauge {

/// The .venv of the checkout in whose build folder this program lies. An installed program has
/// none.
std::optional<fs::path> checkout_venv();

}  // namespace tgauge
