#pragma once

#include <functional>
#include <memory>
#include <string>

#include "corpus/summary.h"
#include "ir/case/profile.h"
#include "targets/compiler.h"

namespace tgauge {

/// What is known of the ops that a target supports.
struct Support {
  /// Null if it is not known to lack anything.
  std::shared_ptr<const Gaps> gaps;
  Shortcomings shortcomings;
};

struct SupportOptions {
  /// The target's name.
  std::string name;
  /// Only its ops are tried.
  Profile profile;
  /// Is asked before each probe, with the number made so far. What is left waits for the next time.
  std::function<bool(int64_t probes)> must_stop;
  std::function<void(std::string_view op)> on_op;
};

/// Learns what a target lacks, or recalls it from the user's cache folder if the compiler is
/// known to be the same.
Support learn_support(Compiler& compiler, const SupportOptions& options);

/// For a campaign that names its ops: counts those that no target can run as gone.
void miss_what_all_lack(std::vector<TargetSummary>& targets);

/// Notes the ops and dtypes of these passing cases, so that later campaigns notice their loss.
void remember_passes(const Compiler& compiler, const std::string& name, const Tally& passed);

}  // namespace tgauge
