#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tgauge {

// clang-format off
enum class DType : uint8_t {
  Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64,
  I4, U4, I2, U2, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F4E2M1,
};
// clang-format on

enum class DTypeKind : uint8_t { Bool, Signed, Unsigned, Float };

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

inline constexpr FloatFormat kE4M3Format{4, -6, 0x1p-4, 0x1p-9, 0x1p-6, 448};
inline constexpr FloatFormat kE4M3UzFormat{4, -7, 0x1p-4, 0x1p-10, 0x1p-7, 240};
inline constexpr FloatFormat kE5M2Format{3, -14, 0x1p-3, 0x1p-16, 0x1p-14, 57344};
inline constexpr FloatFormat kE5M2UzFormat{3, -15, 0x1p-3, 0x1p-17, 0x1p-15, 57344};
inline constexpr FloatFormat kE8M0Format{1, -127, 0x1p-1, 0x1p-127, 0x1p-127, 0x1p127};
inline constexpr FloatFormat kE2M1Format{2, 0, 0x1p-2, 0.5, 1, 6};

struct DTypeDef {
  DType dtype;
  std::string_view name;
  std::string_view numpy_name;
  /// How the header of an .npy file spells it. To numpy, a bfloat16 is two raw bytes.
  std::string_view npy_code;
  /// Its number in ONNX's TensorProto.DataType.
  int onnx_code;
  int bytes;
  DTypeKind kind;
  /// Only a float has one of its own.
  const FloatFormat* format = &kF64Format;
  /// Set for a narrow dtype, which models store, cast and quantise, but don't compute in. An
  /// element has a byte to itself, except in an ONNX file.
  int narrow_bits = 0;
  /// The opset that brought a narrow dtype.
  int since = 1;
};

/// A row for each dtype, in the order of the enum.
inline constexpr auto kDTypeDefs = std::to_array<DTypeDef>({
    {DType::Bool, "bool", "bool", "b1", 9, 1, DTypeKind::Bool},
    {DType::I8, "i8", "int8", "i1", 3, 1, DTypeKind::Signed},
    {DType::I16, "i16", "int16", "i2", 5, 2, DTypeKind::Signed},
    {DType::I32, "i32", "int32", "i4", 6, 4, DTypeKind::Signed},
    {DType::I64, "i64", "int64", "i8", 7, 8, DTypeKind::Signed},
    {DType::U8, "u8", "uint8", "u1", 2, 1, DTypeKind::Unsigned},
    {DType::U16, "u16", "uint16", "u2", 4, 2, DTypeKind::Unsigned},
    {DType::U32, "u32", "uint32", "u4", 12, 4, DTypeKind::Unsigned},
    {DType::U64, "u64", "uint64", "u8", 13, 8, DTypeKind::Unsigned},
    {DType::F16, "f16", "float16", "f2", 10, 2, DTypeKind::Float, &kF16Format},
    {DType::BF16, "bf16", "bfloat16", "V2", 16, 2, DTypeKind::Float, &kBF16Format},
    {DType::F32, "f32", "float32", "f4", 1, 4, DTypeKind::Float, &kF32Format},
    {DType::F64, "f64", "float64", "f8", 11, 8, DTypeKind::Float, &kF64Format},
    {DType::I4, "i4", "int4", "", 22, 1, DTypeKind::Signed, &kF64Format, 4, 21},
    {DType::U4, "u4", "uint4", "", 21, 1, DTypeKind::Unsigned, &kF64Format, 4, 21},
    {DType::I2, "i2", "int2", "", 26, 1, DTypeKind::Signed, &kF64Format, 2, 25},
    {DType::U2, "u2", "uint2", "", 25, 1, DTypeKind::Unsigned, &kF64Format, 2, 25},
    {DType::F8E4M3FN, "f8e4m3fn", "float8_e4m3fn", "", 17, 1, DTypeKind::Float, &kE4M3Format, 8,
     19},
    {DType::F8E4M3FNUZ, "f8e4m3fnuz", "float8_e4m3fnuz", "", 18, 1, DTypeKind::Float,
     &kE4M3UzFormat, 8, 19},
    {DType::F8E5M2, "f8e5m2", "float8_e5m2", "", 19, 1, DTypeKind::Float, &kE5M2Format, 8, 19},
    {DType::F8E5M2FNUZ, "f8e5m2fnuz", "float8_e5m2fnuz", "", 20, 1, DTypeKind::Float,
     &kE5M2UzFormat, 8, 19},
    {DType::F8E8M0, "f8e8m0", "float8_e8m0fnu", "", 24, 1, DTypeKind::Float, &kE8M0Format, 8, 24},
    {DType::F4E2M1, "f4e2m1", "float4_e2m1fn", "", 23, 1, DTypeKind::Float, &kE2M1Format, 4, 23},
});

constexpr size_t index_of(DType dtype) { return static_cast<size_t>(dtype); }
constexpr const DTypeDef& def_of(DType dtype) { return kDTypeDefs[index_of(dtype)]; }

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeDefs.size()> dtypes{};
  for (size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = kDTypeDefs[i].dtype;
  return dtypes;
}();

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
  constexpr size_t size() const { return std::popcount(bits_); }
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

constexpr bool is_narrow(DType dtype) { return def_of(dtype).narrow_bits > 0; }

constexpr DTypeSet dtypes_of_kind(DTypeKind kind, bool narrow = false) {
  DTypeSet dtypes;
  for (const DTypeDef& def : kDTypeDefs) {
    if (def.kind == kind && is_narrow(def.dtype) == narrow) dtypes = dtypes | DTypeSet{def.dtype};
  }
  return dtypes;
}

inline constexpr DTypeSet kBool = dtypes_of_kind(DTypeKind::Bool);
inline constexpr DTypeSet kSigned = dtypes_of_kind(DTypeKind::Signed);
inline constexpr DTypeSet kUnsigned = dtypes_of_kind(DTypeKind::Unsigned);
inline constexpr DTypeSet kIntegers = kSigned | kUnsigned;
inline constexpr DTypeSet kFloats = dtypes_of_kind(DTypeKind::Float);
inline constexpr DTypeSet kHalves{DType::F16, DType::BF16};
inline constexpr DTypeSet kNumbers = kIntegers | kFloats;
/// All that ops compute in. The sets above leave the narrow dtypes out too.
inline constexpr DTypeSet kAnyDType = kNumbers | kBool;
inline constexpr DTypeSet kNarrowFloats = dtypes_of_kind(DTypeKind::Float, true);
inline constexpr DTypeSet kNarrow = kNarrowFloats | dtypes_of_kind(DTypeKind::Signed, true) |
                                    dtypes_of_kind(DTypeKind::Unsigned, true);

constexpr bool is_float(DType dtype) {
  constexpr DTypeSet kAll = kFloats | kNarrowFloats;
  return kAll.contains(dtype);
}
constexpr bool is_signed(DType dtype) { return def_of(dtype).kind == DTypeKind::Signed; }

constexpr int byte_size(DType dtype) { return def_of(dtype).bytes; }
constexpr int bit_width(DType dtype) {
  if (is_narrow(dtype)) return def_of(dtype).narrow_bits;
  return dtype == DType::Bool ? 1 : 8 * byte_size(dtype);
}

/// The ends of an integer or boolean dtype.
constexpr Wide lowest(DType dtype) {
  return is_signed(dtype) ? -(Wide{1} << (bit_width(dtype) - 1)) : 0;
}
constexpr Wide highest(DType dtype) { return lowest(dtype) + (Wide{1} << bit_width(dtype)) - 1; }

constexpr const FloatFormat& float_format(DType dtype) { return *def_of(dtype).format; }

constexpr std::string_view to_string(DType dtype) { return def_of(dtype).name; }
constexpr std::string_view numpy_name(DType dtype) { return def_of(dtype).numpy_name; }
std::string to_string(DTypeSet dtypes);
std::string integer_text(Wide value);

/// Takes our names ("f32") and numpy's ("float32"), in any letter case.
DType parse_dtype(std::string_view name);

/// The codes of ONNX's TensorProto.DataType.
constexpr int onnx_code(DType dtype) { return def_of(dtype).onnx_code; }
DType dtype_from_onnx(int64_t code);

}  // namespace tgauge
