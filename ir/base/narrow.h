#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "ir/base/dtype.h"

/// The bits of the narrow dtypes.
namespace tgauge {

/// What each byte stands for. Bits above the dtype's width are ignored.
const std::array<double, 256>& narrow_values(DType dtype);

/// The bits of a value that the narrow float holds. An infinity that it lacks becomes NaN. If it
/// lacks that too, it becomes the largest number.
uint8_t narrow_float_bits(DType dtype, double value);

/// ONNX fills each byte with elements, from its low bits up.
int64_t packed_size(DType dtype, int64_t elements);
std::string packed(DType dtype, std::string_view one_a_byte);
std::string unpacked(DType dtype, std::string_view bytes, int64_t elements);

}  // namespace tgauge
