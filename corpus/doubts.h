#pragma once

#include "corpus/summary.h"

namespace tgauge {

/// The reasons why a campaign on these targets could have missed a bug, each as a sentence for the
/// user. python/tgauge_cluster/doubts.py applies the same rules to the sum of a cluster's slices.
std::vector<std::string> doubts_about(const std::vector<TargetSummary>& targets,
                                      double min_decided);

}  // namespace tgauge
