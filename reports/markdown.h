#pragma once

#include "corpus/finding.h"

namespace tgauge {

/// A finding as a bug report. Whatever a user or a compiler wrote is inside a code block.
std::string markdown_report(const Finding& finding, std::string_view reproducer);

}  // namespace tgauge
