#pragma once

#include "check/model.h"

namespace tgauge {

/// Checks a case as `check_model` does. If the answer is beyond the rounding estimate, it cuts the
/// case down while that stays so, until enclosures prove a mismatch in what is left. Without a
/// proof the verdict stays `divergent`. Either way, the outcome's `part` is the smallest that shows
/// it.
Outcome check_and_prove(Checker& checker, const Case& test_case, const ModelRequest& request = {});

}  // namespace tgauge
