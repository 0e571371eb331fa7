#pragma once

#include <vector>

#include "targets/linked/linked_target.h"

namespace tgauge {

/// The whole of `tgauge`, with `targets` beside the built-in ones. Gives the exit status. Call it
/// once, with `main`'s own arguments: the workers are this same program, started again.
int run_command_line(int argc, char** argv, const std::vector<LinkedTarget>& targets = {});

}  // namespace tgauge
