#pragma once

#include <optional>
#include <string>

#include "ir/base/dtype.h"
#include "ir/base/shape.h"

/// The descriptions of tensors that the copy engine of sm_90 works from, and their rules.
namespace tgauge::gpu {

inline constexpr int kFirstWithTensorMaps = 90;

/// In the order of `CUtensorMapDataType`.
enum class MapElement : uint8_t {
  // clang-format off
  U8, U16, U32, I32, U64, I64,
  F16, F32, F64, BF16, F32Flushed, TF32, TF32Flushed,
  U4Align8, U4Align16, U6Align16,
  // clang-format on
};

/// Lists start at the innermost dim.
struct TensorMap {
  MapElement element;
  /// An address, or an offset from one that is aligned to 256.
  int64_t base = 0;
  Ints dims;
  /// In bytes, for each dim but the first.
  Ints strides;
  Ints box;
  Ints element_strides;
  // These three are in bytes, and 0 means none.
  int64_t interleave = 0;
  int64_t swizzle = 0;
  int64_t l2_promotion = 128;
  /// What a load gives outside the tensor, in the place of zero.
  bool fills_nan = false;
  bool is_stored = false;

  bool operator==(const TensorMap&) const = default;
};

/// A copy only moves bits, so an integer is any unsigned one of its width.
MapElement map_element(DType dtype);

/// The first of the driver's documented rules that the map breaks.
std::optional<std::string> broken_rule(const TensorMap& map, int architecture);

/// The largest span, up to `widest`, that divides a tile's rows. 0 if none does.
int64_t swizzle_for(int64_t row_bytes, int64_t widest);

}  // namespace tgauge::gpu
