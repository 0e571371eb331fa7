#include <algorithm>

#include "reduce/steps/steps.h"

namespace tgauge {
namespace {

Graph cut(const Graph& graph, const std::function<bool(const Node&)>& is_cut, Role replacement,
          const std::function<Tensor(ValueId)>& value_of) {
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  const auto stays = [&](ValueId id) {
    return id != kOmitted && graph.producer(id) != nullptr && !is_cut(*graph.producer(id));
  };
  std::vector<bool> used(graph.values().size());
  for (const Node& node : graph.nodes()) {
    if (is_cut(node)) continue;
    for (const ValueId id : node.operands) {
      if (id == kOmitted || used[index_of(id)]) continue;
      used[index_of(id)] = true;
      if (stays(id) || graph.producer(id) == nullptr) continue;
      const std::string& name = graph.value(id).name;
      rewriter.replace(id, replacement == Role::Input ? builder.input(value_of(id), name)
                                                      : builder.constant(value_of(id), name));
    }
    rewriter.copy(node);
  }

  // Only what would be dead otherwise becomes an output, since an output switches fusions off.
  ValueIds outputs;
  const auto observe = [&](ValueId id) {
    outputs.push_back(id);
    used[index_of(id)] = true;
  };
  for (const ValueId id : graph.outputs()) {
    if (stays(id)) observe(id);
  }
  for (const Node& node : graph.nodes()) {
    for (const ValueId id : node.operands) {
      if (is_cut(node) && stays(id) && !used[index_of(id)]) observe(id);
    }
  }
  return std::move(rewriter).finish(outputs);
}

}  // namespace

Graph without_nodes(const Graph& graph, const Contract& contract,
                    const std::function<bool(const Node&)>& is_cut) {
  const std::vector<Tensor> values = values_node_by_node(graph, contract);
  return cut(graph, is_cut, Role::Input, [&](ValueId id) { return values[index_of(id)]; });
}

namespace reduction {
namespace {

bool keep_outputs(Search& search, const ValueIds& kept) {
  return search.attempt([&] { return cone_of(search.graph(), kept, UnusedInputs::Drop); },
                        Values::Kept);
}

bool cut_range(Search& search, int64_t begin, int64_t end, Role replacement) {
  const auto make = [&] {
    const auto is_cut = [&](const Node& node) {
      const ptrdiff_t position = &node - search.graph().nodes().data();
      return position >= begin && position < end;
    };
    return cut(search.graph(), is_cut, replacement,
               [&](ValueId id) { return search.value_of(id); });
  };
  return search.attempt(make, Values::Kept);
}

}  // namespace

void focus_on_wrong_output(Search& search) {
  if (!search.wrong_output()) return;
  keep_outputs(search, {search.graph().outputs()[*search.wrong_output()]});
  search.settle();
}

void drop_outputs(Search& search) {
  // This drops what no output needs.
  keep_outputs(search, ValueIds(search.graph().outputs()));
  remove_in_chunks([&] { return std::ssize(search.graph().outputs()); },
                   [&](int64_t begin, int64_t end) {
                     ValueIds kept = search.graph().outputs();
                     kept.erase(kept.begin() + begin, kept.begin() + end);
                     keep_outputs(search, kept);
                   });
}

void cut_nodes(Search& search) {
  remove_in_chunks([&] { return std::ssize(search.graph().nodes()); },
                   [&](int64_t begin, int64_t end) {
                     // A rewrite may only fire on what a compiler has folded to a constant.
                     if (cut_range(search, begin, end, Role::Input) ||
                         (end - begin == 1 && cut_range(search, begin, end, Role::Constant)))
                       focus_on_wrong_output(search);
                   });
}

}  // namespace reduction
}  // namespace tgauge
