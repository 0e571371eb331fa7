#pragma once

#include <string_view>

#include "targets/worker/serve.h"

namespace tgauge {

/// In a worker: answers requests with the built-in pipeline. `target` is a GPU target's name, or
/// empty for the CPU.
Responder host_pipeline(std::string_view target);

}  // namespace tgauge
