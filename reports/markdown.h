#pragma once

#include <map>

#include "corpus/finding.h"

namespace tgauge {

/// Their texts, by file name.
using Reproducers = std::map<std::string, std::string>;

/// A finding as a bug report. Whatever a user or a compiler wrote is inside a code block.
std::string markdown_report(const Finding& finding, const Reproducers& reproducers);

}  // namespace tgauge
