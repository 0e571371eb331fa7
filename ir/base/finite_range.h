#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace tgauge {

/// The least and the most of the finite values. With none, the least is above the most.
inline std::pair<double, double> finite_range(std::span<const double> values) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return {least, most};
}

}  // namespace tgauge
