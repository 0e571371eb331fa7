#pragma once

#include <onnx/onnx_pb.h>

#include <set>

namespace tgauge::importer {

/// The positions of the graph's nodes that draw random numbers, perhaps in a subgraph or a
/// function.
std::set<int> random_nodes(const onnx::ModelProto& model, int opset);

/// Makes those nodes look their numbers up in a fixed table, so that the reference and a compiler
/// get the same ones at any size.
void fix_random_draws(onnx::ModelProto& model);

}  // namespace tgauge::importer
