#pragma once

#include "corpus/stream.h"
#include "reports/html/markup.h"

namespace tgauge {

/// "cpu with the fault sub-from-zero"
std::string compiler_text(const TargetSetup& setup);

/// The id of the place in the page where the record's finding at `position` is. Findings' own ids
/// repeat in a folder of several campaigns.
std::string finding_anchor(const CampaignRecord& record, size_t position);

/// Every finding, under its compiler, with those of one blame together and the most frequent first.
html::Markup findings_section(const CampaignRecord& record);

}  // namespace tgauge
