#include "ir/onnx/proto/message.h"

#include <google/protobuf/wire_format_lite.h>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge::proto {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

/// Adds up the fields that each become an object when parsed: two bytes of a file can ask for
/// hundreds of bytes of memory. False if the bytes are damaged.
bool count_objects(CodedInputStream& stream, const Descriptor& type, int64_t& count) {
  while (const uint32_t tag = stream.ReadTag()) {
    const auto wire_type = WireFormatLite::GetTagWireType(tag);
    if (wire_type == WireFormatLite::WIRETYPE_START_GROUP) return false;
    const auto* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    const bool delimited = wire_type == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (delimited || field == nullptr) ++count;
    require(count <= limits::kOnnxObjects,
            "it holds more nodes, names and attributes than the limit of {}; split it",
            limits::kOnnxObjects);
    if (!delimited || field == nullptr || field->message_type() == nullptr) {
      if (!WireFormatLite::SkipField(&stream, tag)) return false;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length)) return false;
    const auto [outer, depth_left] = stream.IncrementRecursionDepthAndPushLimit(length);
    if (depth_left < 0 || !count_objects(stream, *field->message_type(), count)) return false;
    stream.DecrementRecursionDepthAndPopLimit(outer);
  }
  return stream.ConsumedEntireMessage();
}

}  // namespace

void parse(std::string_view bytes, google::protobuf::Message& message) {
  require(!bytes.starts_with("version https://git-lfs"),
          "this is a Git LFS pointer; fetch the file with `git lfs pull`");
  const google::protobuf::LogSilencer quiet;  // It would log each name that isn't UTF-8.
  const auto size = static_cast<int>(bytes.size());
  CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()), size);
  int64_t count = 0;
  require(count_objects(stream, *message.GetDescriptor(), count) &&
              message.ParseFromArray(bytes.data(), size),
          "this is not an ONNX file, or it is truncated; copy or export it again");
}

std::string serialised(const google::protobuf::Message& message) {
  if (message.ByteSizeLong() > limits::kOnnxBytes) {
    unsupported("writing an ONNX file of more than {} bytes is not supported", limits::kOnnxBytes);
  }
  const google::protobuf::LogSilencer quiet;
  return message.SerializeAsString();
}

onnx::ModelProto parsed_model(std::string_view bytes) {
  onnx::ModelProto model;
  parse(bytes, model);
  return model;
}

}  // namespace tgauge::proto
