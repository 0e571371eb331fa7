#pragma once

#include "simulator/device.h"

namespace tgauge::gpu::sim {

/// What the simulator keeps in a `Descriptor`. Dims past the rank have extent 1.
struct TensorMap {
  static constexpr size_t kMaxRank = 5;
  static constexpr uint32_t kMagic = 0x70616d54;

  Address base = 0;
  std::array<uint64_t, kMaxRank> dims{1, 1, 1, 1, 1};
  /// In bytes, for each dim but the first.
  std::array<uint64_t, kMaxRank - 1> strides{};
  /// How many elements a copy takes along each dim, and how far apart they are.
  std::array<uint16_t, kMaxRank> counts{1, 1, 1, 1, 1};
  std::array<uint16_t, kMaxRank> steps{1, 1, 1, 1, 1};
  uint32_t magic = kMagic;
  uint32_t rank = 0;
  uint32_t element_bytes = 0;
  /// In bytes, or 0 for no swizzle.
  uint32_t swizzle_span = 0;
  uint32_t fills_nan = 0;
  /// Not interleaved, packed, rounded on the way, or narrower than its swizzle.
  uint32_t is_plain = 0;
  uint32_t checksum = 0;
};

/// Refuses what `cuda.h` forbids.
Descriptor encode_tensor_map(const EncodeTiled& map, int architecture);
/// Refuses bytes that `encode_tensor_map` didn't make.
TensorMap decode_tensor_map(const char* descriptor);

}  // namespace tgauge::gpu::sim
