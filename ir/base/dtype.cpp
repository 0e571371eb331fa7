#include "ir/base/dtype.h"

#include <fmt/format.h>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

struct Spelling {
  std::string_view ours;
  std::string_view numpy;
  int onnx;
};

constexpr std::array<Spelling, kAllDTypes.size()> kSpellings = {{
    {"bool", "bool", 9},
    {"i8", "int8", 3},
    {"i16", "int16", 5},
    {"i32", "int32", 6},
    {"i64", "int64", 7},
    {"u8", "uint8", 2},
    {"u16", "uint16", 4},
    {"u32", "uint32", 12},
    {"u64", "uint64", 13},
    {"f16", "float16", 10},
    {"bf16", "bfloat16", 16},
    {"f32", "float32", 1},
    {"f64", "float64", 11},
}};

constexpr std::array<std::pair<int, std::string_view>, 13> kLackedOnnxTypes = {{
    {8, "string"},
    {14, "complex64"},
    {15, "complex128"},
    {17, "float8e4m3fn"},
    {18, "float8e4m3fnuz"},
    {19, "float8e5m2"},
    {20, "float8e5m2fnuz"},
    {21, "uint4"},
    {22, "int4"},
    {23, "float4e2m1"},
    {24, "float8e8m0"},
    {25, "uint2"},
    {26, "int2"},
}};

const Spelling& spelling(DType dtype) { return kSpellings[static_cast<size_t>(dtype)]; }

}  // namespace

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DType dtype : kAllDTypes) {
    if (contains(dtype)) found.push_back(dtype);
  }
  return found;
}

std::string_view to_string(DType dtype) { return spelling(dtype).ours; }

std::string to_string(DTypeSet dtypes) {
  Names names;
  for (const DType dtype : dtypes.members()) names.push_back(to_string(dtype));
  return join(names);
}

std::string integer_text(Wide value) { return fmt::format("{}", value); }

DType parse_dtype(std::string_view name) {
  const std::string lower = lowercase(name);
  for (const DType dtype : kAllDTypes) {
    if (lower == spelling(dtype).ours || lower == spelling(dtype).numpy) return dtype;
  }
  reject("unknown dtype {}; choose from {}", in_quotes(name), to_string(kAnyDType));
}

int onnx_code(DType dtype) { return spelling(dtype).onnx; }

DType dtype_from_onnx(int64_t code) {
  for (const DType dtype : kAllDTypes) {
    if (onnx_code(dtype) == code) return dtype;
  }
  for (const auto& [lacked, name] : kLackedOnnxTypes) {
    if (lacked == code) unsupported("the dtype {} is not supported", name);
  }
  require(code > 0, "the element type is missing");
  unsupported("the ONNX element type {} is not supported", code);
}

}  // namespace tgauge
