#pragma once

#include <string>

#include "targets/linked/linked_target.h"
#include "targets/worker/serve.h"

namespace tgauge {

/// In a worker: makes the target that the user calls `name`, and answers its proxy's calls.
Responder host_linked_target(const LinkedTarget& linked, const std::string& name);

}  // namespace tgauge
