#pragma once

#include "corpus/releases.h"
#include "reports/terminal.h"

namespace tgauge {

std::string history_text(const FailureHistory& history, const Style& style);
std::string history_line(const FailureHistory& history);

}  // namespace tgauge
