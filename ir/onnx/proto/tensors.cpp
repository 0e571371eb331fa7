#include "ir/onnx/proto/tensors.h"

#include <charconv>
#include <cstring>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::proto {
namespace {

/// A field's entries may be wider than the dtype, which is then in their low bytes.
template <class Entry>
std::string packed(const google::protobuf::RepeatedField<Entry>& entries, const TensorType& type) {
  if (entries.size() != type.size()) {
    reject("{} needs {}, but it has {}; export it again", to_string(type),
           counted(type.size(), "value"), entries.size());
  }
  const size_t width = byte_size(type.dtype);
  std::string bytes(type.bytes(), '\0');
  for (int i = 0; i < entries.size(); ++i) std::memcpy(&bytes[i * width], &entries[i], width);
  return bytes;
}

std::string typed_bytes(const onnx::TensorProto& tensor, const TensorType& type) {
  switch (type.dtype) {
    case DType::F32: return packed(tensor.float_data(), type);
    case DType::F64: return packed(tensor.double_data(), type);
    case DType::I64: return packed(tensor.int64_data(), type);
    case DType::U32:
    case DType::U64: return packed(tensor.uint64_data(), type);
    default: return packed(tensor.int32_data(), type);  // Halves are there too, as their bits.
  }
}

int64_t number_in(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  require(error == std::errc() && end == text.data() + text.size(),
          "the {} of its external data is {}, which is not a number", entry.key(), in_quotes(text));
  return number;
}

std::string external_bytes(const onnx::TensorProto& tensor, const TensorType& type,
                           const fs::path& folder) {
  std::string location;
  int64_t offset = 0;
  int64_t length = type.bytes();
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = number_in(entry);
    if (entry.key() == "length") length = number_in(entry);
  }
  require(!location.empty(), "its external data has no location; export it again");
  require(length == type.bytes(), "{} takes {} bytes, but its external data has the length {}",
          to_string(type), type.bytes(), length);
  return read_file_inside(folder, location, offset, length);
}

}  // namespace

TensorType type_of(const onnx::TensorProto& tensor) {
  if (tensor.has_segment()) unsupported("a tensor in segments is not supported");
  TensorType type{dtype_from_onnx(tensor.data_type()),
                  Shape(tensor.dims().begin(), tensor.dims().end())};
  check_shape(type.shape);
  return type;
}

Tensor decode(const onnx::TensorProto& tensor, const fs::path& folder) {
  const TensorType type = type_of(tensor);
  if (is_external(tensor)) return {type, external_bytes(tensor, type, folder)};
  return {type, tensor.raw_data().empty() ? typed_bytes(tensor, type) : tensor.raw_data()};
}

onnx::TensorProto encode(const Tensor& tensor, std::string_view name) {
  onnx::TensorProto encoded;
  encoded.set_name(std::string(name));
  encoded.set_data_type(onnx_code(tensor.dtype()));
  for (const int64_t dim : tensor.shape()) encoded.add_dims(dim);
  encoded.set_raw_data(std::string(tensor.bytes()));
  return encoded;
}

}  // namespace tgauge::proto
