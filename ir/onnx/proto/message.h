#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <string_view>

namespace tgauge::proto {

/// Rejects damaged bytes, and those that would unpack into too many objects.
void parse(std::string_view bytes, google::protobuf::Message& message);
onnx::ModelProto parsed_model(std::string_view bytes);

std::string serialised(const google::protobuf::Message& message);

}  // namespace tgauge::proto
