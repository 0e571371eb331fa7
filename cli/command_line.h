#pragma once

#include <vector>

#include "targets/linked/target.h"

// The CMake package defines this as the folder of the installed programs.
#ifndef TGAUGE_PROGRAM_FOLDER
#define TGAUGE_PROGRAM_FOLDER ""
#endif

namespace tgauge {

/// The whole of `tgauge`, with `targets` beside the built-in ones. Gives the exit status. Call it
/// once, with `main`'s own arguments: a linked target's worker is this same program, started again.
/// The built-in compiler's program is looked for in `program_folder` too.
int run_command_line(int argc, char** argv, const std::vector<LinkedTarget>& targets = {},
                     const char* program_folder = TGAUGE_PROGRAM_FOLDER);

}  // namespace tgauge
