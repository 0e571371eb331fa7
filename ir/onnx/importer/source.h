#pragma once

#include <onnx/onnx_pb.h>

#include <memory>
#include <string>

#include "ir/onnx/importer/draft.h"

namespace tgauge::importer {

void move_external_data_in(onnx::GraphProto& graph, const fs::path& folder);

/// The model as an outside compiler should get it. That is `bytes`, unless the compiler couldn't
/// run those on the imported graph's inputs: then frozen inputs become initializers, overridden
/// initializers go, and external data moves in. Null if the result is too large for one file.
std::shared_ptr<const std::string> runnable_source(std::string bytes, onnx::ModelProto model,
                                                   const Draft::Finished& imported,
                                                   const fs::path& folder);

}  // namespace tgauge::importer
