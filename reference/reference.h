#pragma once

#include <memory>
#include <vector>

#include "ir/case/contract.h"
#include "ir/graph/graph.h"
#include "reference/expectation.h"
#include "reference/undefined.h"

/// What a program may give. Each function here throws `Undefined`, naming the node, for a program
/// that has no defined result on its inputs.
namespace tgauge {

using Expectations = std::vector<Expectation>;

inline constexpr int kLeastPrecision = 64;
inline constexpr int kDefaultPrecision = 128;
inline constexpr int kMostPrecision = 65'536;

/// For each output, in outward-rounded doubles. These contain the precise enclosures.
Expectations fast_expectations(const Graph& graph, const Contract& contract);

/// The same, but it gives up on a node whose enclosures have become too wide to be of use. An
/// output that depends on such a node may be anything.
Expectations narrow_expectations(const Graph& graph, const Contract& contract);

/// The fast tier with its own loop for every product, and so without the BLAS library.
Expectations plain_expectations(const Graph& graph, const Contract& contract);

/// Whether enclosing a graph takes far longer than a compiler does to run it.
inline bool is_large(const Graph& graph) { return estimated_work(graph) > 1e7; }
/// Whether it may take seconds.
inline bool is_costly(const Graph& graph) { return estimated_work(graph) > 2e8; }

/// Every value, by id, in one legal run: each node is evaluated on the rounded results of those
/// before it, so no depth makes the enclosures wide.
std::vector<Tensor> values_node_by_node(const Graph& graph, const Contract& contract);

struct PreciseOptions {
  int bits = kDefaultPrecision;
  /// Also give each exact value in full, in `Expectation::digits`.
  bool with_digits = false;
};

/// For each output, in arbitrary precision. These define the answer.
Expectations precise_expectations(const Graph& graph, const Contract& contract,
                                  PreciseOptions options = {});

/// Each output as IEEE operations in program order give it.
std::vector<Tensor> exact_outputs(const Graph& graph);

/// The fast tier over a graph that is being built, so that each node is evaluated once. It borrows
/// the graph and the contract.
class GrowingEvaluation {
 public:
  GrowingEvaluation(const Graph& graph, const Contract& contract);
  ~GrowingEvaluation();
  GrowingEvaluation(const GrowingEvaluation&) = delete;
  GrowingEvaluation& operator=(const GrowingEvaluation&) = delete;

  /// Evaluates the nodes that have been added since the last call.
  void catch_up();
  /// Call this after the graph has been truncated.
  void fall_back();
  Expectation expectation(ValueId id);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tgauge
