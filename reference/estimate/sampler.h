#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "ir/graph/graph.h"
#include "reference/estimate/history.h"
#include "reference/estimate/noise.h"

namespace tgauge::reference {

/// One value of a program, in one run.
struct Sample {
  Array values;
  History history;
};

struct SampleRequest {
  Variation variation;
  /// By position: which nodes get noise. All do if this is empty.
  std::vector<bool> noisy_nodes;
  /// Sees the position and the results of each node, and may replace those.
  std::function<void(size_t, std::span<Sample>)> after_node;
};

/// Runs a program in f64, with or without noise. The first run must be the exact one. It borrows
/// the graph and the contract.
class Sampler {
 public:
  Sampler(const Graph& graph, const Contract& contract) : graph_(graph), contract_(contract) {}

  /// Returns the outputs. Throws `Undefined`, naming the node, or `UnsupportedError`.
  std::vector<Sample> run(const SampleRequest& request);

 private:
  class Evaluation;

  const Graph& graph_;
  const Contract& contract_;
  /// See `NoisyTask::note`. The key stands for a node and the expansions that it is in.
  std::unordered_map<uint64_t, std::optional<double>> notes_;
};

}  // namespace tgauge::reference
