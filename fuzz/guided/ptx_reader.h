#pragma once

#include <string>

#include "fuzz/guided/entry.h"

namespace tgauge::guided {

/// Reads the text as a module, and runs its first kernels briefly on the simulator. A `DeviceError`
/// is the right answer to bad PTX; anything else is thrown.
Admission check_ptx_reader(const std::string& ptx);

}  // namespace tgauge::guided
