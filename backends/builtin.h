#pragma once

#include <optional>

#include "targets/target.h"

/// The targets of the built-in pipeline, as the parent process sees them. worker/serve.cpp is the
/// other end.
namespace tgauge {

inline constexpr int kDefaultOptLevel = 2;

std::unique_ptr<Target> make_loops_target(const TargetOptions& options);

/// With no `opt_level`, each case's schedule decides.
std::unique_ptr<Target> make_cpu_target(const TargetOptions& options, std::optional<int> opt_level);

/// For "cuda" and "cuda-sim", with their options.
std::unique_ptr<Target> make_gpu_target(const TargetOptions& options);

}  // namespace tgauge
