#pragma once

#include "ir/case/verdict.h"
#include "reports/html/markup.h"

namespace tgauge {

/// Draws the errors against the nodes' positions, on a logarithmic scale, over the band that
/// rounding explains. `onset` is the position of a node to mark.
html::Markup depth_chart(const DepthProfile& profile, std::optional<int64_t> onset);

}  // namespace tgauge
