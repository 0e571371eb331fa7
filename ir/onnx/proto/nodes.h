#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "ir/base/tensor.h"
#include "ir/ops/op.h"

/// Making and walking the nodes of a model.
namespace tgauge::proto {

using Strings = std::vector<std::string>;
using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

void declare(onnx::ValueInfoProto& value, const std::string& name, const TensorType& type);
/// The same with dims of any length.
void declare_open(onnx::ValueInfoProto& value, const std::string& name, const TensorType& type);

onnx::AttributeProto attribute(const std::string& name, const Attr& value);
/// A list of strings, from one with commas between them.
onnx::AttributeProto words_attribute(const std::string& name, const std::string& words);
/// Null if the node has none of this name.
const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, std::string_view name);

onnx::NodeProto node(std::string_view op, const Strings& inputs, const Strings& outputs,
                     const Attrs& attrs = {});
onnx::NodeProto constant_node(const std::string& name, const Tensor& value);

bool is_default_domain(std::string_view domain);

/// Visits each node, and then those of its subgraphs.
void each_node(const Nodes& nodes, const std::function<void(const onnx::NodeProto&)>& visit);
/// Visits the list, and then the lists in its subgraphs.
void each_list(Nodes& nodes, const std::function<void(Nodes&)>& visit);
/// The same for the graph and all functions of a model.
void each_node(const onnx::ModelProto& model,
               const std::function<void(const onnx::NodeProto&)>& visit);
void each_list(onnx::ModelProto& model, const std::function<void(Nodes&)>& visit);

/// The node's operands, and then what its subgraphs take from outside.
Strings reads_of(const onnx::NodeProto& node);

/// Removes the nodes that no output needs, in subgraphs too, and the initializers that nothing
/// reads. The nodes must be in order.
void prune(onnx::GraphProto& graph);

}  // namespace tgauge::proto
