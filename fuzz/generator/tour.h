#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/generator/policy.h"

/// Steering without memory. The steered cases of a campaign tour all ordered pairs of ops, in an
/// order that the seed shuffles, and each lap takes a pair's next dtype and next attribute values.
/// So a case aims at what the tour hasn't seen yet, and still depends only on its own number.
namespace tgauge {

struct Goal {
  const OpDef* producer;
  const OpDef* consumer;
  /// One that the producer takes.
  DType dtype;
  /// Its digits pick the values of flags and choices.
  uint64_t variant;
};

/// Nothing for a case that isn't steered.
std::optional<Goal> goal_of(const Policy& policy, uint64_t seed, uint64_t index);

std::vector<DType> likeliest_first(const Policy& policy, DTypeSet dtypes);

}  // namespace tgauge
