#include "ir/base/dtype.h"

#include <fmt/format.h>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

constexpr bool rows_follow_the_enum() {
  for (size_t i = 0; i < kDTypeDefs.size(); ++i) {
    if (index_of(kDTypeDefs[i].dtype) != i) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

constexpr std::array<std::pair<int, std::string_view>, 5> kLackedOnnxTypes = {{
    {8, "string"},
    {14, "complex64"},
    {15, "complex128"},
    {27, "float6e2m3"},
    {28, "float6e3m2"},
}};

}  // namespace

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DType dtype : kAllDTypes) {
    if (contains(dtype)) found.push_back(dtype);
  }
  return found;
}

std::string to_string(DTypeSet dtypes) {
  Names names;
  for (const DType dtype : dtypes.members()) names.push_back(to_string(dtype));
  return join(names);
}

std::string integer_text(Wide value) { return fmt::format("{}", value); }

DType parse_dtype(std::string_view name) {
  const std::string lower = lowercase(name);
  for (const DType dtype : kAllDTypes) {
    if (lower == to_string(dtype) || lower == numpy_name(dtype)) return dtype;
  }
  reject("unknown dtype {}; choose from {}", in_quotes(name), to_string(kAnyDType | kNarrow));
}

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
