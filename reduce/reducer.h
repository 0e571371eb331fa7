#pragma once

#include <cstdint>
#include <functional>

#include "ir/case/case.h"
#include "ir/case/profile.h"

namespace tgauge {

struct ReduceOptions {
  /// Is only ever asked about legal, well-defined cases.
  std::function<bool(const Case&)> still_fails;
  /// The one under which cases must be well-defined.
  Contract contract;
  Profile profile;
  /// Once this says so, the best case so far is returned.
  std::function<bool()> cancelled;
  /// Sees each smaller case that still fails.
  std::function<void(const Case&)> on_progress;
};

struct Reduction {
  Case best;
  /// The calls of `still_fails`.
  int64_t checks = 0;
};

/// Shrinks a failing case until no step makes it smaller.
Reduction reduce(Case failing, const ReduceOptions& options);

}  // namespace tgauge
