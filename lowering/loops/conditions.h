#pragma once

#include "lowering/loops/program.h"

/// Until the schedule is done, no loop lies inside a condition, so that any two can be reordered.
namespace tgauge::loops {

/// Puts the condition round the block's stores. Nothing in the block may change its value.
Block guarded(Block block, const Expr& condition);

/// Moves each condition of a loop program out of the loops in which it doesn't change.
void hoist_conditions(Program& program);

/// The `n` of a loop whose whole body is `if counter < n`, if that doesn't change in it. Else null.
const Expr* trip_count(const Program& program, const For& loop);

}  // namespace tgauge::loops
