#include "tune/resizing.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"

namespace tgauge::tuning {
namespace {

/// A shorter dim is a window or the like, and part of what the program is.
constexpr int64_t kShortestResized = 8;

using Sizes = std::map<int64_t, int64_t>;

Tensor refilled(const Tensor& data, const Sizes& sizes) {
  Shape shape = data.shape();
  for (int64_t& dim : shape) dim = sizes.contains(dim) ? sizes.at(dim) : dim;
  check_shape(shape);
  Ints positions(element_count(shape));
  for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = i % data.size();
  return data.picked(shape, positions);
}

/// Nothing, if an op rejects its new operands.
std::optional<Graph> with_sizes(const Graph& graph, const Sizes& sizes) {
  Rewriter rewriter(graph);
  try {
    for (const ValueId id : graph.leaves()) {
      const Value& leaf = graph.value(id);
      Tensor data = refilled(graph.data(id), sizes);
      rewriter.replace(id, leaf.role == Role::Input
                               ? rewriter.builder().input(std::move(data), leaf.name)
                               : rewriter.builder().constant(std::move(data), leaf.name));
    }
    for (const Node& node : graph.nodes()) rewriter.copy(node);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::move(rewriter).finish();
}

}  // namespace

std::optional<Graph> resized(const Graph& graph, double factor) {
  std::set<int64_t> dims;
  for (const ValueId id : graph.inputs())
    dims.insert(graph.type(id).shape.begin(), graph.type(id).shape.end());
  Sizes sizes;
  std::optional<Graph> result;
  for (const int64_t dim : dims) {
    if (dim < kShortestResized) continue;
    sizes[dim] = static_cast<int64_t>(static_cast<double>(dim) * factor);
    if (std::optional<Graph> changed = with_sizes(graph, sizes)) {
      result = std::move(changed);
    } else {
      sizes.erase(dim);
    }
  }
  return result;
}

}  // namespace tgauge::tuning
