#pragma once

#include <vector>

#include "reports/html/markup.h"

namespace tgauge::html {

/// A quantity that has `value` from `seconds` on.
struct Level {
  double seconds;
  double value;
};

/// Draws `levels`, which are in order, from 0 to `seconds`. Its lettering keeps its size at any
/// width.
Markup step_chart(std::string_view title, const std::vector<Level>& levels, double seconds);

}  // namespace tgauge::html
