#pragma once

#include <onnx/onnx_pb.h>

#include "ir/base/files.h"
#include "ir/base/tensor.h"

namespace tgauge::proto {

/// Rejects a shape past the limits.
TensorType type_of(const onnx::TensorProto& tensor);

inline bool is_external(const onnx::TensorProto& tensor) {
  return tensor.data_location() == onnx::TensorProto::EXTERNAL;
}

/// Reads raw, typed or external data. An external file must lie in `folder`.
Tensor decode(const onnx::TensorProto& tensor, const fs::path& folder);

onnx::TensorProto encode(const Tensor& tensor, std::string_view name);

}  // namespace tgauge::proto
