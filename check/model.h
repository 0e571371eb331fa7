#pragma once

#include <functional>

#include "check/checker.h"
#include "check/judged_share.h"

/// Checking a case of any depth, such as a whole network.
namespace tgauge {

struct ModelRequest {
  bool explain = false;
  /// After each window.
  std::function<void(double share_done)> on_progress;
  PassTerms terms;
  /// The outputs that rest on a compiler's word. Import folds shapes into constants, so the graph
  /// alone doesn't show them all.
  std::vector<size_t> trusted_outputs;
};

/// Runs the case whole, and only that can make it pass. Where too little of its outputs is decided,
/// its windows are searched for a failure as well.
Outcome check_model(Checker& checker, const Case& test_case, const ModelRequest& request = {});

}  // namespace tgauge
