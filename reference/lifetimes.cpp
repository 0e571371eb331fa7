#include "reference/lifetimes.h"

#include <algorithm>

namespace tgauge::reference {

Lifetimes::Lifetimes(const Graph& graph, const Contract& contract, Gradients gradients) {
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<size_t> last_use(graph.values().size(), nodes.size());
  for (size_t position = 0; position < nodes.size(); ++position) {
    const Node& node = nodes[position];
    const auto note = [&](const ValueIds& ids) {
      for (const ValueId id : ids) {
        if (id != kOmitted) last_use[index_of(id)] = position;
      }
    };
    note(node.operands);
    if (node.op.def().reads_whole_graph && gradients == Gradients::ReadValues)
      std::ranges::fill(last_use, nodes.size());
    note({round_trip_source(graph, node)});
    for (const Formula& form : forms.emplace_back(other_forms(graph, node, contract)))
      note(form.operands);
  }
  for (const ValueId id : graph.outputs()) last_use[index_of(id)] = nodes.size();
  expiring.resize(nodes.size() + 1);
  for (size_t id = 0; id < last_use.size(); ++id)
    expiring[last_use[id]].push_back(static_cast<ValueId>(id));
}

}  // namespace tgauge::reference
