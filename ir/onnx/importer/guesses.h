#pragma once

#include <string>
#include <vector>

#include "ir/base/shape.h"

namespace tgauge::importer {

/// A symbolic dim that nobody sized.
struct OpenDim {
  std::string label;
  /// It first comes as an input's axis 0.
  bool is_leading = false;
};

/// Sizes for the dims in one run, the likeliest first. The runs have sizes that differ from each
/// other, sizes of 1, and equal sizes. A model may need one dim to be the sum of two others, as a
/// decoder's mask does, or need images that survive its pools.
std::vector<Ints> size_guesses(const std::vector<OpenDim>& dims, size_t run);

}  // namespace tgauge::importer
