#pragma once

#include "corpus/summary.h"
#include "reports/html/markup.h"

namespace tgauge {

/// For each target: the share of each verdict, what couldn't be judged, and what it refused.
html::Markup verdicts_section(const std::vector<TargetSummary>& targets);

}  // namespace tgauge
