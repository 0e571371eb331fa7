#pragma once

#include "ir/graph/graph.h"
#include "lowering/gpu/module.h"
#include "lowering/options.h"

/// Each stage takes the same inputs and gives the same outputs, in the same order. None looks at
/// the elements of an input.
namespace tgauge {

/// The stages before `Stage::Loops`. The graph has composites if `options.last` comes before
/// `Stage::Primitives`.
Graph lower_graph(const Graph& graph, const LoweringOptions& options);

loops::Program lower(const Graph& graph, const LoweringOptions& options);

/// Goes on from `lower`, for the architecture in `options`.
gpu::Module lower_for_gpu(const Graph& graph, const LoweringOptions& options);

/// All that can be switched off under this fault, in the order in which it runs.
std::vector<Part> optional_parts(Fault fault, Processor processor = Processor::Cpu);

}  // namespace tgauge
