#pragma once

#include <functional>

#include "judge/admission/admitted.h"

namespace tgauge::judge {

/// Gives a graph's enclosures, or an `InputError` if its inputs aren't admitted.
using Encloser = std::function<Expectations(const Graph&)>;

/// Adds up to `count` sets of inputs like the first, on each of which the answers to the earlier
/// sets are wrong. Says whether it found any. If not, it adds one that is merely different, if it
/// can.
bool add_fresh_inputs(std::vector<InputSet>& sets, int64_t count, uint64_t seed,
                      const Encloser& enclose);

}  // namespace tgauge::judge
