#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "ir/base/error.h"
#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/opaque.h"
#include "ir/onnx/importer/signature.h"

namespace tgauge::importer {

/// The node at `position` needs something that we lack.
struct UnsupportedNode : UnsupportedError {
  UnsupportedNode(const std::string& message, int at) : UnsupportedError(message), position(at) {}
  int position;
};

/// Whether the node's op is neither one of ours nor a function of the model.
bool is_lacked(const onnx::ModelProto& model, const onnx::NodeProto& node);
/// Names several ops at once, to save the user from meeting them one by one.
void refuse_lacked_ops(const onnx::ModelProto& model);

/// Refuses a model with an opset or kinds of tensor that we lack. Gives its opset.
int supported_opset(const onnx::ModelProto& model);

/// Puts the graph into `draft`, and gives its outputs. The nodes in `opaque` aren't read.
ValueIds read_graph(const onnx::ModelProto& model, int opset, const std::vector<BoundInput>& inputs,
                    const Observations& opaque, Draft& draft);

}  // namespace tgauge::importer
