#pragma once

#include <string>
#include <string_view>

#include "ir/routine/routine.h"

/// A routine as people read and write it, which is also its form in a case file.
namespace tgauge::routine {

/// Rejects a mistake, naming its line. The result has been verified.
Routine parse(std::string_view text);

/// Reads back as the same routine. The last line has no end.
std::string to_string(const Routine& routine);

/// A statement's first line.
std::string heading_of(const Routine& routine, const Stmt& stmt);

}  // namespace tgauge::routine
