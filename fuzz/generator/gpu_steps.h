#pragma once

#include "fuzz/generator/choices.h"
#include "ir/case/case.h"

namespace tgauge {

/// The loops that a node is likely to have.
struct LikelyNest {
  /// Over the result.
  std::vector<std::string> outer;
  std::vector<std::string> inner;
};

/// Several steps that go together in a GPU kernel, as single steps drawn by chance hardly ever
/// would. Any may be left out, and none is known to be legal.
std::vector<Step> draw_gpu_recipe(const Graph& graph, const Node& node, const LikelyNest& nest,
                                  Choices& choose);

}  // namespace tgauge
