#pragma once

#include "targets/compiler.h"
#include "targets/linked/target.h"
#include "targets/options.h"

namespace tgauge {

/// The first argument with which this program becomes a linked target's worker.
inline constexpr std::string_view kLinkedWorkerCommand = "worker";

/// Starts this same program again as the target's worker. host.h is the other end.
std::unique_ptr<Compiler> start_linked(const LinkedTarget& linked, const TargetOptions& options);

}  // namespace tgauge
