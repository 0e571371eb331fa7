#pragma once

#include <string_view>

#include "fuzz/guided/entry.h"

/// A reader may refuse any bytes, as bad or unsupported input. What it accepts must be a case that
/// verifies, survives being written and read again, and gives no finding on `loops`. Anything else
/// is thrown.
namespace tgauge::guided {

Admission check_json_reader(std::string_view text);
Admission check_onnx_reader(std::string_view model);

}  // namespace tgauge::guided
