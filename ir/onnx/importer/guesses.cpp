#include "ir/onnx/importer/guesses.h"

#include <array>

namespace tgauge::importer {

std::vector<Ints> size_guesses(const std::vector<OpenDim>& dims, size_t run) {
  constexpr std::array<int64_t, 4> kDistinct = {9, 5, 7, 6};
  constexpr size_t kMostInSums = 5;
  constexpr int64_t kPoolingFactor = 32;
  Ints small;
  for (size_t leading = 0, others = 0; const OpenDim& dim : dims) {
    const int64_t distinct = dim.is_leading ? 2 + static_cast<int64_t>(leading++ % 3)
                                            : kDistinct[others++ % kDistinct.size()];
    small.push_back(std::array<int64_t, 3>{distinct, 1, 3}[run % 3]);
  }
  std::vector<Ints> guesses{small};
  for (size_t sum = 0; sum < dims.size() && dims.size() <= kMostInSums; ++sum) {
    for (size_t a = 0; a < dims.size(); ++a) {
      for (size_t b = a + 1; b < dims.size(); ++b) {
        if (a == sum || b == sum || dims[sum].is_leading || dims[a].is_leading ||
            dims[b].is_leading)
          continue;
        guesses.push_back(small);
        guesses.back()[sum] = small[a] + small[b];
      }
    }
  }
  // Dims that the model ties together may have different names.
  guesses.push_back(small);
  for (size_t i = 0; i < dims.size(); ++i)
    guesses.back()[i] = dims[i].is_leading ? small.front() : small.back();
  for (const int64_t factor : {kPoolingFactor, kPoolingFactor * kPoolingFactor}) {
    guesses.push_back(small);
    for (size_t i = 0; i < dims.size(); ++i) guesses.back()[i] *= dims[i].is_leading ? 1 : factor;
  }
  return guesses;
}

}  // namespace tgauge::importer
