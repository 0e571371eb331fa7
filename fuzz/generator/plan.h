#pragma once

#include "fuzz/generator/choices.h"
#include "fuzz/generator/tour.h"

namespace tgauge {

/// What is drawn once for a whole case.
struct Plan {
  /// The policy's, with the case's opset.
  Profile profile;
  int opset;
  DType dtype;
  InputMode mode;
  int64_t nodes;
  int64_t tensor_size;
  bool allows_empty;
  double pattern_chance;
  double constant_chance;
  bool equal_dims;
  bool may_expose;
  /// Equal constants become one, as exporters make them.
  bool shares_constants;
  /// It has the sizes at which real kernels start to tile, and sparse data.
  bool is_tiled;
  /// It is made of small patterns, each on data of its own, so that no later node hides an error.
  bool is_side_by_side;
};

/// That the target takes.
int newest_opset(const Policy& policy);

Plan draw_plan(Choices& choose, const Policy& policy, const std::optional<Goal>& goal);

}  // namespace tgauge
