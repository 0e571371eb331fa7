#include "ir/base/narrow.h"

#include <algorithm>
#include <cmath>

namespace tgauge {
namespace {

double float_value(DType dtype, unsigned bits) {
  const FloatFormat& format = float_format(dtype);
  if (dtype == DType::F8E8M0)
    return bits == 255 ? NAN : std::ldexp(format.min_normal, static_cast<int>(bits));
  const unsigned sign = 1U << (bit_width(dtype) - 1U);
  if (bits == sign && (dtype == DType::F8E4M3FNUZ || dtype == DType::F8E5M2FNUZ)) return NAN;
  const unsigned steps = 1U << (format.precision - 1U);
  const auto exponent = static_cast<int>(bits % sign / steps);
  const unsigned fraction = bits % steps;
  double size = exponent == 0 ? fraction * format.min_subnormal
                              : std::ldexp((steps + fraction) * format.min_subnormal, exponent - 1);
  if (size > format.max_finite) size = fraction == 0 ? INFINITY : NAN;
  return bits >= sign ? -size : size;
}

double value_of(DType dtype, unsigned byte) {
  const unsigned count = 1U << static_cast<unsigned>(bit_width(dtype));
  const unsigned bits = byte % count;
  if (is_float(dtype)) return float_value(dtype, bits);
  return bits > highest(dtype) ? static_cast<double>(bits) - count : bits;
}

size_t per_byte(DType dtype) { return 8 / bit_width(dtype); }

}  // namespace

const std::array<double, 256>& narrow_values(DType dtype) {
  static const auto tables = [] {
    std::array<std::array<double, 256>, kAllDTypes.size()> all{};
    for (const DType narrow : kNarrow.members()) {
      for (unsigned byte = 0; byte < 256; ++byte)
        all[index_of(narrow)][byte] = value_of(narrow, byte);
    }
    return all;
  }();
  return tables[index_of(dtype)];
}

uint8_t narrow_float_bits(DType dtype, double value) {
  const std::array<double, 256>& values = narrow_values(dtype);
  const auto* found = std::ranges::find_if(
      values, [&](double x) { return x == value && std::signbit(x) == std::signbit(value); });
  if (found == values.end()) found = std::ranges::find(values, value);  // It has just one zero.
  if (found == values.end())
    found = std::ranges::find_if(values, [](double x) { return std::isnan(x); });
  if (found == values.end())
    found = std::ranges::find(values, std::copysign(float_format(dtype).max_finite, value));
  return found - values.begin();
}

int64_t packed_size(DType dtype, int64_t elements) {
  return is_narrow(dtype) ? ((elements * bit_width(dtype)) + 7) / 8 : elements * byte_size(dtype);
}

std::string packed(DType dtype, std::string_view one_a_byte) {
  std::string bytes(packed_size(dtype, std::ssize(one_a_byte)), '\0');
  for (size_t i = 0; i < one_a_byte.size(); ++i) {
    char& byte = bytes[i / per_byte(dtype)];
    const unsigned element = static_cast<uint8_t>(one_a_byte[i]);
    byte = static_cast<char>(static_cast<uint8_t>(byte) |
                             (element << (i % per_byte(dtype) * bit_width(dtype))));
  }
  return bytes;
}

std::string unpacked(DType dtype, std::string_view bytes, int64_t elements) {
  std::string one_a_byte(elements, '\0');
  for (size_t i = 0; i < one_a_byte.size(); ++i) {
    const unsigned byte = static_cast<uint8_t>(bytes[i / per_byte(dtype)]);
    one_a_byte[i] = static_cast<char>(byte >> (i % per_byte(dtype) * bit_width(dtype)));
  }
  return one_a_byte;
}

}  // namespace tgauge
