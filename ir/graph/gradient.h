#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/graph/graph.h"

/// The node `Gradient`, which differentiates the graph that it is in.
namespace tgauge {

/// Null if the graph has none. It never has two.
const Node* gradient_node(const Graph& graph);

/// What the operands of a `Gradient` node are.
struct GradientOperands {
  GradientOperands(ValueIds of, ValueIds by) : values(std::move(of)), inputs(std::move(by)) {}
  explicit GradientOperands(const Node& node);

  ValueIds values;
  ValueIds seeds;
  ValueIds inputs;
};

/// Rejects a `Gradient` node that can't be the next one of `graph`.
void check_gradient(const Graph& graph, const Node& node);

/// Whether no gradient passes the node.
inline bool stops_gradient(const Node& node) {
  return node.op.def().stops_gradient && node.operands.size() == 1;
}

/// For each value, by id: whether it is a float on a way from the inputs to the values. The way
/// may lead through floats only.
std::vector<bool> varying_values(const Graph& graph, const GradientOperands& operands);

/// Gives the seed for an output, which is given by its name and type.
using SeedSource = std::function<Tensor(const std::string& name, const TensorType& type)>;

/// Small numbers of both signs. Equal ones would hide a gradient that goes to the wrong element.
Tensor varied_seed(const std::string& name, const TensorType& type);

/// The graph with more outputs: the gradients of its float outputs by the float inputs on which
/// they depend. The seeds are new inputs. Rejects a graph that has nothing to differentiate.
Graph with_gradient(const Graph& graph, const SeedSource& seed = varied_seed, Attrs attrs = {});

/// What computes the values that the graph's `Gradient` node differentiates.
Graph forward_part(const Graph& graph);

}  // namespace tgauge
