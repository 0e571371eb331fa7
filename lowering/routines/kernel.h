#pragma once

#include <vector>

#include "ir/case/contract.h"
#include "ir/routine/routine.h"
#include "lowering/loops/program.h"

namespace tgauge::loops {

/// The statements of a loop program, whose loops have the names of its counters and belong to the
/// first result.
///
/// Every nest is a full box, with the conditions and the true bounds around its stores, and a
/// local tensor has a copy for each iteration around it. So schedule steps see only the
/// dependences that the program itself has. `fold_copies` and `hoist_conditions` undo the waste.
Block loops_for(const routine::Routine& source, const std::vector<BufferId>& operands,
                const std::vector<BufferId>& results, Program& program, const Contract& contract);

}  // namespace tgauge::loops
