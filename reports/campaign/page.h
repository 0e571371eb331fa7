#pragma once

#include <string>

#include "corpus/stream.h"

namespace tgauge {

/// One self-contained HTML page. The same record always gives the same page.
std::string campaign_page(const CampaignRecord& record);

}  // namespace tgauge
