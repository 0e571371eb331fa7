#pragma once

#include <string_view>
#include <vector>

#include "targets/linked/target.h"

namespace tgauge {

/// Call it before any thread starts. Rejects a name that is malformed or taken.
void link_target(LinkedTarget target);

const std::vector<LinkedTarget>& linked_targets();

/// Takes "NAME" or "NAME:ARGUMENT". Null if there is none.
const LinkedTarget* find_linked_target(std::string_view name);

}  // namespace tgauge
