#pragma once

#include "ir/routine/routine.h"

namespace tgauge::routine {

/// Rejects a routine with a mistake in its scopes or types, or with a loop that has no known end.
/// Whether indices are in bounds shows only when it runs.
void verify(const Routine& routine);

/// The most scalar operations that a verified routine takes.
double most_work(const Routine& routine);

}  // namespace tgauge::routine
