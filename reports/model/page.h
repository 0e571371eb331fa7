#pragma once

#include "reports/terminal.h"

namespace tgauge {

/// One checked case as a page, with a picture of its error against depth.
std::string model_page(const CheckReport& report, const DepthProfile& profile);

}  // namespace tgauge
