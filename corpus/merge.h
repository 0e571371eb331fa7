#pragma once

#include "corpus/stream.h"

namespace tgauge {

/// Adds the findings and the counts of `sources` to the campaign folder `out`, and gives all that
/// it then holds. The sources stay as they are, and may be running. Of two copies of one stream,
/// the one that got further counts, so merging again changes nothing.
CampaignRecord merge_campaigns(const std::vector<fs::path>& sources, const fs::path& out);

}  // namespace tgauge
