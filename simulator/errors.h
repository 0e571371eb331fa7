#pragma once

#include <fmt/core.h>

#include "simulator/device.h"

namespace tgauge::gpu::sim {

using Problem = DeviceError::Kind;

/// The text starts with the problem in fixed words. Whoever knows the place appends it.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Problem problem,
                                                 fmt::format_string<const Arguments&...> text,
                                                 const Arguments&... arguments) {
  throw DeviceError(problem, fmt::format(text, arguments...));
}

}  // namespace tgauge::gpu::sim
