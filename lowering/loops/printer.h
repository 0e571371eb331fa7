#pragma once

#include <string>

#include "lowering/loops/program.h"

namespace tgauge::loops {

/// "y[i0, 2*i1]". The loops of values other than `owner` are written "v.i0".
std::string to_string(const Program& program, const Element& element, BufferId owner);

std::string to_string(const Program& program, const Expr& expr, BufferId owner);
/// Indented by `depth` levels.
std::string to_string(const Program& program, const Block& block, BufferId owner, size_t depth);
/// A line for each buffer that belongs to the whole program.
std::string declarations(const Program& program);

/// The program for people to read, with one statement a line.
std::string to_string(const Program& program);

}  // namespace tgauge::loops
