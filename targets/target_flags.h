#pragma once

#include <string_view>

/// Which of a user's flags a target acts on, as its row in the table of targets declares.
namespace tgauge {

/// Whether the target of this name reads a case's recorded outputs.
bool replays_outputs(std::string_view target);

/// Rejects a planted fault in a stage of the built-in pipeline that the target never runs.
void refuse_idle_fault(std::string_view target, std::string_view fault);

}  // namespace tgauge
