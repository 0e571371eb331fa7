#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/target.h"
#include "ir/case/profile.h"

namespace tgauge {

/// What is known of the ops that a target supports.
struct Support {
  /// Null if it is not known to lack anything.
  std::shared_ptr<const Gaps> gaps;
  /// The ops of the profile that it lacks altogether.
  std::vector<std::string> lacking;
  /// What the version before it had and it lacks, such as "Erf on f64".
  std::vector<std::string> lost;
  /// The ops of the profile that there was no time to try.
  int64_t untried = 0;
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

/// Learns what a target lacks, or recalls it from the user's cache folder if its version is known.
Support learn_support(Target& target, const SupportOptions& options);

}  // namespace tgauge
