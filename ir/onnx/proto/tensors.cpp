#include "ir/onnx/proto/tensors.h"

#include <charconv>
#include <cstring>

#include "ir/base/error.h"
#include "ir/base/narrow.h"
#include "ir/base/text.h"

namespace tgauge::proto {
namespace {

int64_t stored_size(const TensorType& type) { return packed_size(type.dtype, type.size()); }

/// A field's entries may be wider than the dtype, which is then in their low bytes.
template <class Entry>
std::string joined(const google::protobuf::RepeatedField<Entry>& entries, const TensorType& type) {
  const int64_t width = byte_size(type.dtype);
  if (entries.size() != stored_size(type) / width) {
    reject("{} needs {}, but it has {}; export it again", to_string(type),
           counted(stored_size(type) / width, "value"), entries.size());
  }
  std::string bytes(stored_size(type), '\0');
  for (int i = 0; i < entries.size(); ++i) std::memcpy(&bytes[i * width], &entries[i], width);
  return bytes;
}

std::string typed_bytes(const onnx::TensorProto& tensor, const TensorType& type) {
  switch (type.dtype) {
    case DType::F32: return joined(tensor.float_data(), type);
    case DType::F64: return joined(tensor.double_data(), type);
    case DType::I64: return joined(tensor.int64_data(), type);
    case DType::U32:
    case DType::U64: return joined(tensor.uint64_data(), type);
    default: return joined(tensor.int32_data(), type);  // Halves are there too, as their bits.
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
  int64_t length = stored_size(type);
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = number_in(entry);
    if (entry.key() == "length") length = number_in(entry);
  }
  require(!location.empty(), "its external data has no location; export it again");
  require(length == stored_size(type), "{} takes {} bytes, but its external data has the length {}",
          to_string(type), stored_size(type), length);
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
  std::string bytes;
  if (is_external(tensor)) {
    bytes = external_bytes(tensor, type, folder);
  } else {
    bytes = tensor.raw_data().empty() ? typed_bytes(tensor, type) : tensor.raw_data();
  }
  if (!is_narrow(type.dtype)) return {type, std::move(bytes)};
  require(std::ssize(bytes) == stored_size(type), "{} takes {} bytes, but the data has {}",
          to_string(type), stored_size(type), bytes.size());
  return {type, unpacked(type.dtype, bytes, type.size())};
}

onnx::TensorProto encode(const Tensor& tensor, std::string_view name) {
  onnx::TensorProto encoded;
  encoded.set_name(std::string(name));
  encoded.set_data_type(onnx_code(tensor.dtype()));
  for (const int64_t dim : tensor.shape()) encoded.add_dims(dim);
  encoded.set_raw_data(is_narrow(tensor.dtype()) ? packed(tensor.dtype(), tensor.bytes())
                                                 : std::string(tensor.bytes()));
  return encoded;
}

}  // namespace tgauge::proto
