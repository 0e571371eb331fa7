#pragma once

#include "fuzz/campaign.h"

namespace tgauge {

/// The stream that a campaign runs, and the contract of each of its targets.
struct Resumption {
  Stream stream;
  std::vector<Contract> contracts;
};

/// The latest of the `stored` streams that the options go on with, or else a new one. `contracts`
/// are what a new one is judged under.
Resumption resume(const CampaignOptions& options, const std::vector<Contract>& contracts,
                  std::vector<Stream> stored);

}  // namespace tgauge
