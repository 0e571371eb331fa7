#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tgauge {

enum class DType : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

inline constexpr std::array kAllDTypes = {
    DType::Bool, DType::I8,  DType::I16, DType::I32,  DType::I64, DType::U8, DType::U16,
    DType::U32,  DType::U64, DType::F16, DType::BF16, DType::F32, DType::F64};

/// Holds any value of any integer dtype.
using Wide = __int128;

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return with_bits(bits_ | other.bits_); }
  constexpr DTypeSet operator&(DTypeSet other) const { return with_bits(bits_ & other.bits_); }
  constexpr DTypeSet operator-(DTypeSet other) const { return with_bits(bits_ & ~other.bits_); }
  constexpr bool operator==(const DTypeSet&) const = default;
  std::vector<DType> members() const;

 private:
  static constexpr uint32_t bit(DType dtype) { return 1U << static_cast<uint32_t>(dtype); }
  static constexpr DTypeSet with_bits(uint32_t bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

inline constexpr DTypeSet kBool{DType::Bool};
inline constexpr DTypeSet kSigned{DType::I8, DType::I16, DType::I32, DType::I64};
inline constexpr DTypeSet kUnsigned{DType::U8, DType::U16, DType::U32, DType::U64};
inline constexpr DTypeSet kIntegers = kSigned | kUnsigned;
inline constexpr DTypeSet kHalves{DType::F16, DType::BF16};
inline constexpr DTypeSet kFloats = kHalves | DTypeSet{DType::F32, DType::F64};
inline constexpr DTypeSet kNumbers = kIntegers | kFloats;
inline constexpr DTypeSet kAnyDType = kNumbers | kBool;

constexpr bool is_float(DType dtype) { return kFloats.contains(dtype); }
constexpr bool is_signed(DType dtype) { return kSigned.contains(dtype); }

constexpr int byte_size(DType dtype) {
  constexpr std::array kSizes = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<size_t>(dtype)];
}

constexpr int bit_width(DType dtype) { return dtype == DType::Bool ? 1 : 8 * byte_size(dtype); }

/// The ends of an integer or boolean dtype.
constexpr Wide lowest(DType dtype) {
  return is_signed(dtype) ? -(Wide{1} << (bit_width(dtype) - 1)) : 0;
}
constexpr Wide highest(DType dtype) { return lowest(dtype) + (Wide{1} << bit_width(dtype)) - 1; }

struct FloatFormat {
  int precision;     ///< Significand bits, the hidden one included.
  int min_exponent;  ///< Of the smallest normal number.
  double unit_roundoff;
  double min_subnormal;
  double min_normal;
  double max_finite;
};

inline constexpr FloatFormat kF16Format{11, -14, 0x1p-11, 0x1p-24, 0x1p-14, 0x1.ffcp15};
inline constexpr FloatFormat kBF16Format{8, -126, 0x1p-8, 0x1p-133, 0x1p-126, 0x1.fep127};
inline constexpr FloatFormat kTF32Format{11, -126, 0x1p-11, 0x1p-136, 0x1p-126, 0x1.ffcp127};
inline constexpr FloatFormat kF32Format{24, -126, 0x1p-24, 0x1p-149, 0x1p-126, 0x1.fffffep127};
inline constexpr FloatFormat kF64Format{53,        -1022,     0x1p-53,
                                        0x1p-1074, 0x1p-1022, 0x1.fffffffffffffp1023};

constexpr const FloatFormat& float_format(DType dtype) {
  switch (dtype) {
    case DType::F16: return kF16Format;
    case DType::BF16: return kBF16Format;
    case DType::F32: return kF32Format;
    default: return kF64Format;
  }
}

std::string_view to_string(DType dtype);
std::string to_string(DTypeSet dtypes);
std::string integer_text(Wide value);

/// Takes our names ("f32") and numpy's ("float32"), in any letter case.
DType parse_dtype(std::string_view name);

/// The codes of ONNX's TensorProto.DataType.
int onnx_code(DType dtype);
DType dtype_from_onnx(int64_t code);

}  // namespace tgauge
