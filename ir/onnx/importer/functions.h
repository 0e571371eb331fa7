#pragma once

#include <onnx/onnx_pb.h>

/// A model's own functions.
namespace tgauge::importer {

/// Null unless the node calls one.
const onnx::FunctionProto* called_function(const onnx::ModelProto& model,
                                           const onnx::NodeProto& node);

/// The function as a graph, with the call's attributes in the place of references to them.
onnx::GraphProto body_for(const onnx::FunctionProto& function, const onnx::NodeProto& call);

}  // namespace tgauge::importer
