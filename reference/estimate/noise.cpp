#include "reference/estimate/noise.h"

#include <bit>
#include <cfloat>
#include <cmath>

namespace tgauge::reference {
namespace {

/// From -1 to 1. It works on 32 bits, for which vector units have a multiplication.
double scattered(uint32_t key) {
  key = (key ^ (key >> 16U)) * 0x7feb352dU;
  key = (key ^ (key >> 15U)) * 0x846ca68bU;
  return std::bit_cast<int32_t>(key ^ (key >> 16U)) * 0x1p-31;
}

/// The bits that are 0 in a double which `format` holds. Doubles can't show what f64 has rounded,
/// so there only short numbers count as exact.
uint64_t spare_bits(const FloatFormat& format) {
  const unsigned count = DBL_MANT_DIG - std::min(format.precision, FLT_MANT_DIG);
  return (uint64_t{1} << count) - 1;
}

}  // namespace

uint64_t mixed(uint64_t a, uint64_t b) {
  uint64_t bits = a + ((b + 1) * 0x9e3779b97f4a7c15U);
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

Noise Noise::branch(uint64_t number) const {
  Noise other = *this;
  other.variation_.seed = mixed(variation_.seed, number);
  return other;
}

Noise Noise::silenced() const {
  Noise other = *this;
  other.variation_.loudness = 0;
  return other;
}

double Noise::draw(uint64_t number) const {
  return scattered(static_cast<uint32_t>(mixed(~variation_.seed, number)));
}

void Noise::add(const Block& block, const Amount& amount, const FloatFormat& format) const {
  if (!*this) return;
  static constexpr Scratch kZeros{};
  double* values = block.values;
  const double* each = amount.each != nullptr ? amount.each : kZeros.data();
  const double own = variation_.loudness * std::sqrt(1 - (amount.shared * amount.shared));
  const double common = variation_.loudness * amount.shared * draw(0);
  // Only true rounding makes near values equal, and lets a large term swallow a small one.
  if (amount.spares_exact && is_lifelike() && turn() % 2 == 1 && format.precision < DBL_MANT_DIG) {
    vector_loop(block.count, [=, spare = spare_bits(format)](int64_t i) {
      const uint64_t bits = (std::bit_cast<uint64_t>(values[i]) + (spare / 2)) & ~spare;
      values[i] = std::isnan(values[i]) ? values[i] : std::bit_cast<double>(bits);
    });
  }
  const uint64_t spare = amount.spares_exact ? spare_bits(format) : ~uint64_t{0};
  const auto seed = static_cast<uint32_t>(variation_.seed);
  const auto moved = [=, relative = amount.relative, absolute = amount.absolute,
                      most = format.max_finite](int64_t i, uint32_t key) {
    const double value = values[i];
    const double size = std::abs(value);
    const double rounding = (std::bit_cast<uint64_t>(value) & spare) != 0 ? relative * size : 0;
    const double error = (rounding + absolute + each[i]) * ((own * scattered(key + seed)) + common);
    return size <= most ? value + error : value;
  };
  if (!is_lifelike()) {
    return vector_loop(block.count, [=, first = static_cast<uint32_t>(block.begin)](int64_t i) {
      values[i] = moved(i, first + static_cast<uint32_t>(i));
    });
  }

  // Adding this and taking it away again rounds a small value to a subnormal, or to zero.
  const double grid = flushes_ ? format.min_normal * 0x1p60 : format.min_subnormal * 0x1.8p52;
  vector_loop(block.count, [=, least = format.min_normal, most = format.max_finite](int64_t i) {
    const double size = std::abs(values[i]);
    const double value = moved(i, static_cast<uint32_t>(std::bit_cast<uint64_t>(values[i]) >> 28U));
    const double in_range = std::abs(value) < least ? (value + grid) - grid : value;
    values[i] = size > most ? value * INFINITY : in_range;
  });
}

}  // namespace tgauge::reference
