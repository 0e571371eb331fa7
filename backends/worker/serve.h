#pragma once

#include <string_view>

namespace tgauge {

/// The body of `tgauge worker`: runs cases through the built-in pipeline until the parent hangs
/// up. `gpu_target` is a GPU target's name, or empty for the CPU. Returns the process's exit
/// status.
int serve_worker(std::string_view gpu_target);

}  // namespace tgauge
