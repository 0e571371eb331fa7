#pragma once

#include <string>

namespace tgauge::judge {

/// A seccomp program, as bubblewrap reads it. It denies the calls that hold memory where no cap
/// sees it, that reach into another process, or that open up much of the kernel.
std::string system_call_filter();

}  // namespace tgauge::judge
