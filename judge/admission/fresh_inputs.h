#pragma once

#include <functional>

#include "judge/admission/admitted.h"

namespace tgauge::judge {

/// Returns a graph's enclosures, or throws `InputError` if its inputs aren't admitted.
using Encloser = std::function<Expectations(const Graph&)>;

/// Adds up to `count` runs to a case that has one. Their inputs are like the first run's, but the
/// answer to any earlier run is wrong for them. Returns whether it found such inputs. If not, it
/// adds one run whose inputs are merely different, if it can.
bool add_fresh_inputs(Admitted& admitted, int64_t count, uint64_t seed, const Encloser& enclose);

}  // namespace tgauge::judge
