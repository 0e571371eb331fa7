#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <set>

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/signature.h"

/// Nodes that we can't read stay in the graph, with the results that a compiler gave for them.
namespace tgauge::importer {

/// The results of some nodes, by the nodes' positions in the model.
using Observations = std::map<int, std::vector<Tensor>>;

/// False for a node whose meaning lies elsewhere in the model, in a subgraph or a function.
bool can_be_opaque(const onnx::ModelProto& model, const onnx::NodeProto& node);

/// Runs the part of the model that leads to the nodes at `positions`. Every input has its data.
Observations observe(const onnx::ModelProto& model, const std::set<int>& positions,
                     const std::vector<BoundInput>& inputs, const fs::path& folder,
                     const Observer& observer);

using ShapesByName = std::map<std::string, Shape>;

/// The shapes that a compiler gives the nodes' results that are called `names`. Empty if it can't
/// run those nodes.
ShapesByName observed_shapes(const onnx::ModelProto& model, const std::set<std::string>& names,
                             std::vector<BoundInput> inputs, const fs::path& folder,
                             const Observer& observer);

ValueIds add_opaque(const onnx::ModelProto& model, const onnx::NodeProto& node,
                    const ValueIds& operands, const std::vector<Tensor>& observed, Draft& draft);

/// The positions of the outputs that depend on the nodes at these positions.
std::vector<size_t> outputs_after(const std::set<int>& nodes, const onnx::GraphProto& graph);

}  // namespace tgauge::importer
