#pragma once

#include <string>

#include "reference/expectation.h"

namespace tgauge {

/// All the elements of one output that its enclosures don't permit.
struct WrongElements {
  int64_t count = 0;
  /// The position of the one that is furthest out, measured in what is permitted for it.
  int64_t worst = 0;
  /// Its error over the largest that is permitted on that side. Infinite if none is.
  double excess = 0;
  /// How many of them are NaN or infinite, and how many are zero.
  int64_t non_finite = 0;
  int64_t zeros = 0;
  /// For each axis and each index along it: whether any of them has that index.
  std::vector<std::vector<bool>> indices;

  /// A subscript that holds them all, such as "[:, 3::4]".
  std::string region() const;
  /// How many elements that subscript selects.
  int64_t region_size() const;
};

/// Leaves out those whose excess is below `least_excess`. `answer` must have the expected type.
WrongElements wrong_elements(const Expectation& expected, const Tensor& answer,
                             double least_excess = 0);

}  // namespace tgauge
