#include "fuzz/mutation/fragment.h"

#include <algorithm>

namespace tgauge::mutation {

Fragment::Fragment(const Graph& graph, std::span<const Node> taken)
    : nodes(taken.begin(), taken.end()) {
  for (const Node& node : nodes) {
    for (const ValueIds* ids : {&node.operands, &node.results}) {
      for (const ValueId id : *ids) {
        if (id != kOmitted) values.try_emplace(id, graph.value(id));
      }
    }
  }
}

Fragment Fragment::since(const Graph& graph, size_t first_value) {
  const auto first = std::ranges::find_if(graph.nodes(), [&](const Node& node) {
    return index_of(node.results.front()) >= first_value;
  });
  return {graph, {first, graph.nodes().end()}};
}

Site FragmentCopy::site_for(const Node& node) {
  Site site{node.op, {}, node.results.size()};
  for (const ValueId id : node.operands) {
    if (id != kOmitted && !copies_.contains(id)) copies_[id] = leaf_(id, fragment_.values.at(id));
    site.operands.push_back(copy_of(id));
  }
  return site;
}

Wire FragmentCopy::add(const Node& node, const Site& site) {
  const Wires results = mutation::add(draft_, site);
  for (size_t i = 0; i < std::min(results.size(), node.results.size()); ++i)
    copies_[node.results[i]] = results[i];
  return results.front();
}

Wire FragmentCopy::copy_of(ValueId id) const {
  const auto found = copies_.find(id);
  return found == copies_.end() ? Wire() : found->second;
}

void FragmentCopy::forget_taken_back() {
  std::erase_if(copies_, [&](const auto& entry) {
    return index_of(entry.second.id()) >= draft_.graph().values().size();
  });
}

Wire leaf_like(Draft& draft, const Value& like, Tensor data) {
  return like.role == Role::Constant ? draft.constant(std::move(data))
                                     : draft.input(std::move(data));
}

}  // namespace tgauge::mutation
