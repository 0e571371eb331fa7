#pragma once

#include <string>

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// "i3_0" for the first loop of node 3.
std::string to_string(LoopId loop);

/// The program for people to read, with one statement a line.
std::string to_string(const Program& program);

}  // namespace tgauge::loops
