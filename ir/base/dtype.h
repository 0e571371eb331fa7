#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tgauge {

enum class DType : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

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

constexpr DTypeSet dtypes_of_kind(DTypeKind kind) {
  DTypeSet dtypes;
  for (const DTypeDef& def : kDTypeDefs) {
    if (def.kind == kind) dtypes = dtypes | DTypeSet{def.dtype};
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
inline constexpr DTypeSet kAnyDType = kNumbers | kBool;

constexpr bool is_float(DType dtype) { return kFloats.contains(dtype); }
constexpr bool is_signed(DType dtype) { return kSigned.contains(dtype); }

constexpr int byte_size(DType dtype) { return def_of(dtype).bytes; }
constexpr int bit_width(DType dtype) { return dtype == DType::Bool ? 1 : 8 * byte_size(dtype); }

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
