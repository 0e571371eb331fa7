#pragma once

#include <functional>

#include "fuzz/generator/plan.h"
#include "ir/case/case.h"
#include "reference/reference.h"

namespace tgauge {

class Draft;

struct Generated {
  Case test_case;
  /// The fast enclosures of its outputs, under the policy's contract.
  Expectations expected;
  InputMode mode;
  /// How often a rule ran, the rejected tries included.
  int64_t attempts;
};

/// A legal, well-defined case that depends on nothing but its arguments. Rejects a profile under
/// which no node can be made.
Generated generate(const Policy& policy, Choices& choices, const std::optional<Goal>& goal = {});

/// The same, where `start` adds the first nodes.
Generated generate(const Policy& policy, Choices& choices, Plan plan,
                   const std::function<void(Draft&)>& start);

/// Case number `index` of the campaign of `seed`.
Generated generate(const Policy& policy, uint64_t seed, uint64_t index);

}  // namespace tgauge
