#pragma once

#include "check/checker.h"
#include "check/judged_share.h"

namespace tgauge {

/// Runs the case as each stage of the target leaves it, up to the first that goes wrong. That one's
/// outcome is given, or else the last one's. The target must have stages.
Outcome check_stages(Checker& checker, const Case& test_case, const PassTerms& terms = {});

}  // namespace tgauge
