#pragma once

#include "ir/routine/routine.h"

namespace tgauge::routine {

/// The same program in the form that the lowering works on. Each loop counts from 0 in steps of 1,
/// and has a limit of at least 1. A bound or a condition gives the same whenever it is evaluated
/// inside its statement.
Routine normalised(Routine routine);

/// Takes out what no result needs. Operands that are then unread stay.
void prune(Routine& routine);

}  // namespace tgauge::routine
