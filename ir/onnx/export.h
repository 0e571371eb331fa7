#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/base/files.h"
#include "ir/case/case.h"

namespace tgauge {

/// The case's graph as a serialised ModelProto, at the case's opset if that can express it.
std::string model_bytes(const Case& test_case);

/// A serialised TensorProto.
std::string tensor_bytes(const Tensor& tensor, std::string_view name);

/// Writes `model.onnx`, with the inputs and outputs in `test_data_set_0`, in place of an earlier
/// export.
void write_test_folder(const Case& test_case, const std::vector<Tensor>& expected_outputs,
                       const fs::path& folder);

}  // namespace tgauge
