#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/signature.h"

namespace tgauge::importer {

/// Refuses a model with ops or kinds of tensor that we lack. Gives its opset.
int supported_opset(const onnx::ModelProto& model);

/// Puts the graph into `draft`, and gives its outputs.
ValueIds read_graph(const onnx::GraphProto& graph, int opset, const std::vector<BoundInput>& inputs,
                    Draft& draft);

}  // namespace tgauge::importer
