#include "lowering/gpu/tensor_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tgauge::gpu {
namespace {

using enum MapElement;
using Broken = std::optional<std::string>;

constexpr int kFirstWithGaps = 100;

/// Sixteen of these take 16 bytes in shared memory, with a gap.
bool has_gaps(MapElement element) { return element == U4Align16 || element == U6Align16; }

int64_t bits_of(MapElement element) {
  constexpr std::array kBits = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};
  return kBits[static_cast<size_t>(element)];
}

bool is_one_of(int64_t value, std::initializer_list<int64_t> options) {
  return std::ranges::count(options, value) > 0;
}

Broken outside(std::string_view what, const Ints& values, int64_t most) {
  for (const int64_t value : values) {
    if (value < 1 || value > most)
      return fmt::format("each {} must be from 1 to {}, not {}", what, most, value);
  }
  return std::nullopt;
}

Broken check_form(const TensorMap& map) {
  const size_t rank = map.dims.size();
  if (rank < 1 || rank > 5) return fmt::format("the rank must be from 1 to 5, not {}", rank);
  if (map.strides.size() != rank - 1 || map.box.size() != rank ||
      map.element_strides.size() != rank)
    return "each dim needs a box dim and an element stride, and each but the first a stride";
  if (!is_one_of(map.interleave, {0, 16, 32})) return "the interleave must be 16 or 32 bytes";
  if (!is_one_of(map.swizzle, {0, 32, 64, 128})) return "the swizzle must be 32, 64 or 128 bytes";
  if (!is_one_of(map.l2_promotion, {0, 64, 128, 256}))
    return "the L2 promotion must be 64, 128 or 256 bytes";
  if (map.interleave != 0 && rank < 3) return "an interleaved map needs a rank of at least 3";
  if (map.fills_nan && (map.element < F16 || map.element > TF32Flushed))
    return "only unpacked floats can be filled with NaN";
  return std::nullopt;
}

Broken check_tensor(const TensorMap& map) {
  if (Broken broken = outside("dim", map.dims, int64_t{1} << 32)) return broken;
  const int64_t alignment = map.interleave == 32 || has_gaps(map.element) ? 32 : 16;
  if (map.base % alignment != 0)
    return fmt::format("the base must be aligned to {} bytes", alignment);
  int64_t least = map.dims[0] * bits_of(map.element) / 8;
  for (const int64_t stride : map.strides) {
    if (stride % alignment != 0)
      return fmt::format("each stride must be a multiple of {} bytes, not {}", alignment, stride);
    if (stride >= int64_t{1} << 40) return "each stride must be below 2^40 bytes";
    if (stride < least) return "strides must not decrease, and the first must span a row";
    least = stride;
  }
  return std::nullopt;
}

Broken check_box(const TensorMap& map) {
  if (Broken broken = outside("box dim", map.box, 256)) return broken;
  if (Broken broken = outside("element stride", map.element_strides, 8)) return broken;
  if (map.interleave == 32 && map.swizzle != 32)
    return "the 32-byte interleave needs the 32-byte swizzle";
  if (map.interleave != 0) return std::nullopt;
  const int64_t row_bits = map.box[0] * bits_of(map.element);
  if (row_bits % (16 * 8) != 0) return "a row of the box must be a multiple of 16 bytes";
  if (map.swizzle != 0 && row_bits > map.swizzle * 8)
    return fmt::format("a row of the box must fit the swizzle's {} bytes", map.swizzle);
  return std::nullopt;
}

Broken check_packing(const TensorMap& map) {
  if (map.element == U4Align8 && map.dims[0] % 2 != 0)
    return "the first dim of 4-bit elements must be even";
  if (!has_gaps(map.element)) return std::nullopt;
  if (map.dims[0] % 128 != 0) return "with gaps, the first dim must be a multiple of 128";
  if (map.box[0] != 128) return "with gaps, the first box dim must be 128";
  if (!is_one_of(map.swizzle, {0, 128})) return "with gaps, the swizzle must be 128 bytes or none";
  if (map.element == U4Align16 && map.is_stored) return "4-bit elements with gaps can't be stored";
  if (map.element == U6Align16 && map.interleave != 0) return "6-bit elements can't be interleaved";
  return std::nullopt;
}

}  // namespace

MapElement map_element(DType dtype) {
  switch (dtype) {
    case DType::F16: return F16;
    case DType::BF16: return BF16;
    case DType::F32: return F32;
    case DType::F64: return F64;
    default: break;
  }
  switch (byte_size(dtype)) {
    case 1: return U8;
    case 2: return U16;
    case 4: return U32;
    default: return U64;
  }
}

std::optional<std::string> broken_rule(const TensorMap& map, int architecture) {
  const int needed = has_gaps(map.element) ? kFirstWithGaps : kFirstWithTensorMaps;
  if (architecture < needed) return fmt::format("it needs sm_{}", needed);
  for (const auto check : {check_form, check_tensor, check_packing, check_box}) {
    if (Broken broken = check(map)) return broken;
  }
  return std::nullopt;
}

int64_t swizzle_for(int64_t row_bytes, int64_t widest) {
  for (const int64_t span : {128, 64, 32}) {
    if (span <= widest && row_bytes % span == 0) return span;
  }
  return 0;
}

}  // namespace tgauge::gpu
