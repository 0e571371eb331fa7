#pragma once

#include <memory>
#include <string_view>

#include "targets/target.h"

namespace tgauge::guided {

/// "loops", "cpu:O0" or "cuda-sim" without a worker, since libFuzzer sees only its own process.
/// Whatever would end a worker ends this process.
std::unique_ptr<Target> make_in_process_target(std::string_view name, std::string_view fault = {});

}  // namespace tgauge::guided
