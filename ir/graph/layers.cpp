#include "ir/graph/layers.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/graph/printer.h"

namespace tgauge {
namespace {

constexpr size_t kMostLayers = 24;
constexpr size_t kLayersWithoutNames = 8;

/// The folders of "/encoder/layer.3/attention/MatMul" up to the first with a number, or else all.
std::string_view layer_in(std::string_view name) {
  const size_t last = name.rfind('/');
  if (last == std::string_view::npos) return {};
  const size_t digit = name.find_first_of("0123456789");
  return name.substr(0, digit < last ? name.find('/', digit) : std::min(name.find('/', 1), last));
}

std::vector<Layer> named_layers(const Graph& graph) {
  std::vector<Layer> layers;
  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    std::string_view name = layer_in(graph.nodes()[position].name);
    if (name.empty()) name = "the nodes outside the named layers";
    auto layer = std::ranges::find(layers, name, &Layer::name);
    if (layer == layers.end()) {
      if (layers.size() == kMostLayers) return {};
      layer = layers.insert(layer, {std::string(name), std::vector<bool>(graph.nodes().size())});
    }
    layer->has_node[position] = true;
  }
  return layers;
}

}  // namespace

std::vector<Layer> layers_of(const Graph& graph) {
  if (std::vector<Layer> named = named_layers(graph); named.size() > 2) return named;
  const size_t nodes = graph.nodes().size();
  const size_t count = std::min(nodes, kLayersWithoutNames);
  std::vector<Layer> layers;
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = nodes * i / count;
    const size_t end = nodes * (i + 1) / count;
    layers.push_back({end - begin == 1 ? describe_node(graph, begin)
                                       : fmt::format("nodes {} to {}", begin, end - 1),
                      std::vector<bool>(nodes)});
    for (size_t position = begin; position < end; ++position) layers[i].has_node[position] = true;
  }
  return layers;
}

std::vector<bool> foldable_values(const Graph& graph) {
  std::vector<bool> foldable(graph.values().size());
  for (const ValueId id : graph.constants()) foldable[index_of(id)] = true;
  for (const Node& node : graph.nodes()) {
    const bool folds = std::ranges::all_of(
        node.operands, [&](ValueId id) { return id == kOmitted || foldable[index_of(id)]; });
    for (const ValueId id : node.results) foldable[index_of(id)] = folds;
  }
  return foldable;
}

std::vector<size_t> neighbourly_order(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  const std::vector<bool> foldable = foldable_values(graph);
  std::vector<size_t> needed_at(nodes.size(), nodes.size());
  std::vector<size_t> order;
  for (size_t position = nodes.size(); position-- > 0;) {
    if (!foldable[index_of(nodes[position].results.front())]) needed_at[position] = position;
    order.push_back(position);
    for (const ValueId id : nodes[position].operands) {
      if (id == kOmitted || graph.producer(id) == nullptr) continue;
      size_t& producer = needed_at[index_of(graph.value(id).producer)];
      producer = std::min(producer, needed_at[position]);
    }
  }
  std::ranges::sort(order, {}, [&](size_t at) { return std::pair(needed_at[at], at); });
  return order;
}

}  // namespace tgauge
