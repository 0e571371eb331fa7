#pragma once

#include "corpus/summary.h"
#include "reports/html/markup.h"

namespace tgauge {

/// For each target: how many nodes of each op it was given on each dtype.
html::Markup coverage_section(const CampaignRecord& record,
                              const std::vector<TargetSummary>& targets);

}  // namespace tgauge
