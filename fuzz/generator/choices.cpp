#include "fuzz/generator/choices.h"

#include <numeric>

#include "ir/base/error.h"

namespace tgauge {
namespace {

/// Chances are drawn in two bytes.
constexpr int64_t kSteps = 1 << 16;

}  // namespace

int64_t Choices::below(int64_t count) {
  invariant(count > 0, "the generator had nothing to choose from");
  if (!from_bytes_) return random_.below(count);
  uint64_t value = 0;
  for (auto range = static_cast<uint64_t>(count - 1); range > 0 && !bytes_.empty(); range >>= 8U) {
    value = (value << 8U) | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return static_cast<int64_t>(value % static_cast<uint64_t>(count));
}

bool Choices::chance(double probability) {
  return static_cast<double>(below(kSteps)) >= (1 - probability) * kSteps;
}

size_t Choices::weighted(std::span<const double> weights) {
  double left = std::accumulate(weights.begin(), weights.end(), 0.0) *
                static_cast<double>(below(kSteps)) / kSteps;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (left < weights[i]) return i;
    left -= weights[i];
  }
  broken("the generator had no option with any weight");
}

}  // namespace tgauge
