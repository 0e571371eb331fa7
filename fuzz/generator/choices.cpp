#include "fuzz/generator/choices.h"

#include <bit>
#include <numeric>

#include "ir/base/error.h"

namespace tgauge {
namespace {

/// Chances are drawn in two bytes.
constexpr int64_t kSteps = 1 << 16;

}  // namespace

void append_choice(ChoiceBytes& bytes, int64_t value, int64_t count) {
  const int width = (static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1))) + 7) / 8;
  for (int byte = width - 1; byte >= 0; --byte) bytes.push_back(value >> (8 * byte));
}

int64_t Choices::below(int64_t count) {
  invariant(count > 0, "the generator had nothing to choose from");
  const int64_t value = from_bytes_ ? read_below(count) : random_.below(count);
  if (record_ != nullptr) append_choice(*record_, value, count);
  return value;
}

int64_t Choices::read_below(int64_t count) {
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
