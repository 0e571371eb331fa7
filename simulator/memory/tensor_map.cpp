#include "simulator/memory/tensor_map.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "simulator/errors.h"

namespace tgauge::gpu::sim {
namespace {

// The numbers of the driver's enums.
constexpr std::array<uint32_t, 14> kElementBits{8,  16, 32, 32, 64, 64, 16,
                                                32, 64, 16, 32, 32, 32, 4};
constexpr uint32_t kFirstFloat = 6;
constexpr uint32_t kFirstRoundedFloat = 10;
constexpr uint32_t kPackedAlign8 = 13;
constexpr uint32_t kLastDataType = 15;
constexpr uint32_t kInterleave32 = 2;
constexpr uint32_t kSwizzle32 = 1;
constexpr uint32_t kSwizzle128 = 3;
constexpr uint32_t kLastPromotion = 3;
constexpr uint32_t kFillNan = 1;

void require(bool holds, std::string_view rule) {
  if (!holds) fail(Problem::BadCall, "invalid tensor map: {}", rule);
}

uint32_t swizzle_span(const EncodeTiled& map) { return map.swizzle == 0 ? 0 : 16U << map.swizzle; }
uint32_t inner_bits(const EncodeTiled& map) { return map.box[0] * kElementBits[map.data_type]; }

void check_modes(const EncodeTiled& map) {
  require(map.data_type <= kLastDataType, "the data type is unknown");
  require(map.data_type <= kPackedAlign8, "padded packed types need a later architecture");
  require(map.interleave <= kInterleave32, "the interleave is unknown");
  require(map.swizzle <= kSwizzle128, "the swizzle must be none, or of 32, 64 or 128 bytes");
  require(map.l2_promotion <= kLastPromotion, "the L2 promotion is unknown");
  require(map.fill <= kFillNan, "the fill is unknown");
  require(map.fill != kFillNan || (map.data_type >= kFirstFloat && map.data_type < kPackedAlign8),
          "NaN fill needs a float type");
  require(map.interleave != kInterleave32 || map.swizzle == kSwizzle32,
          "the 32-byte interleave needs the 32-byte swizzle");
}

void check_tensor(const EncodeTiled& map) {
  const size_t rank = map.dims.size();
  require(rank >= 1 && rank <= TensorMap::kMaxRank, "the rank must be 1 to 5");
  require(map.interleave == 0 || rank >= 3, "an interleaved rank must be at least 3");
  require(map.strides.size() == rank - 1 && map.box.size() == rank &&
              map.element_strides.size() == rank,
          "the lists must match the rank");
  const uint64_t alignment = map.interleave == kInterleave32 ? 32 : 16;
  require(map.base % alignment == 0, "the base must be aligned to 16 bytes, or 32 if interleaved");
  for (const uint64_t dim : map.dims)
    require(dim >= 1 && dim <= uint64_t{1} << 32, "each dim must be 1 to 2^32");
  require(map.data_type != kPackedAlign8 || map.dims[0] % 2 == 0, "a packed dim must be even");
  for (const uint64_t stride : map.strides) {
    require(stride % alignment == 0,
            "each stride must be a multiple of 16 bytes, or 32 if interleaved");
    require(stride < uint64_t{1} << 40, "each stride must be below 2^40");
  }
  require(std::ranges::is_sorted(map.strides), "the strides must not decrease");
}

void check_box(const EncodeTiled& map) {
  for (const uint32_t extent : map.box)
    require(extent >= 1 && extent <= 256, "each box extent must be 1 to 256");
  for (const uint32_t step : map.element_strides)
    require(step >= 1 && step <= 8, "each element stride must be 1 to 8");
  if (map.interleave != 0) return;
  require(inner_bits(map) % 128 == 0, "the inner box extent must be a multiple of 16 bytes");
  require(map.swizzle == 0 || inner_bits(map) <= 8 * swizzle_span(map),
          "the inner box extent must be at most the swizzle span");
}

uint32_t checksum(TensorMap map) {
  map.checksum = 0;
  uint32_t sum = 0;
  for (const uint32_t word : std::bit_cast<std::array<uint32_t, 32>>(map))
    sum = std::rotl(sum * 0x9e3779b1U, 13) + word;
  return sum;
}

}  // namespace

Descriptor encode_tensor_map(const EncodeTiled& map, int architecture) {
  require(architecture >= 90, "tensor maps need sm_90");
  check_modes(map);
  check_tensor(map);
  check_box(map);
  TensorMap encoded{.base = map.base};
  encoded.rank = map.dims.size();
  std::ranges::copy(map.dims, encoded.dims.begin());
  std::ranges::copy(map.strides, encoded.strides.begin());
  for (size_t dim = 0; dim < encoded.rank; ++dim) {
    encoded.steps[dim] = dim == 0 ? 1 : map.element_strides[dim];
    encoded.counts[dim] = (map.box[dim] + encoded.steps[dim] - 1) / encoded.steps[dim];
  }
  encoded.element_bytes = kElementBits[map.data_type] / 8;
  encoded.swizzle_span = swizzle_span(map);
  encoded.fills_nan = map.fill;
  encoded.is_plain =
      static_cast<uint32_t>(map.interleave == 0 && map.data_type < kFirstRoundedFloat &&
                            (map.swizzle == 0 || inner_bits(map) == 8 * swizzle_span(map)));
  encoded.checksum = checksum(encoded);
  return std::bit_cast<Descriptor>(encoded);
}

TensorMap decode_tensor_map(const char* descriptor) {
  TensorMap map;
  std::memcpy(&map, descriptor, sizeof map);
  if (map.magic != TensorMap::kMagic || map.checksum != checksum(map))
    fail(Problem::Execution, "illegal bulk copy: its operand isn't an encoded tensor map");
  if (map.is_plain == 0) {
    fail(Problem::Unsupported,
         "unsupported tensor map: interleaved, packed, rounding, or narrower than its swizzle");
  }
  return map;
}

}  // namespace tgauge::gpu::sim
