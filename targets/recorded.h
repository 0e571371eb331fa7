#pragma once

#include "targets/target.h"

namespace tgauge {

/// Runs nothing: its answer is the outputs stored with the case.
std::unique_ptr<Target> make_recorded_target(const TargetOptions& options);

}  // namespace tgauge
