#pragma once

#include "targets/linked/linked_target.h"

namespace tgauge {

/// The linked target as the main process sees it: whatever runs the compiler happens in a worker,
/// so that its crashes and hangs are verdicts. host.h is the other end.
std::unique_ptr<Target> make_linked_proxy(const LinkedTarget& linked, const TargetOptions& options);

}  // namespace tgauge
