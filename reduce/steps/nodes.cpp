#include <algorithm>

#include "reduce/steps/steps.h"

namespace tgauge::reduction {
namespace {

Graph without_nodes(Search& search, int64_t begin, int64_t end, Role replacement) {
  const Graph& graph = search.graph();
  const auto is_cut = [&](ValueId id) {
    const auto position = static_cast<int64_t>(index_of(graph.value(id).producer));
    return graph.producer(id) != nullptr && position >= begin && position < end;
  };
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  std::vector<bool> observed(graph.values().size());
  ValueIds outputs;
  const auto observe = [&](ValueId id) {
    if (id == kOmitted || graph.producer(id) == nullptr || is_cut(id) || observed[index_of(id)])
      return;
    observed[index_of(id)] = true;
    outputs.push_back(id);
  };
  std::ranges::for_each(graph.outputs(), observe);

  for (const Node& node : graph.nodes()) {
    if (is_cut(node.results.front())) {
      for (const ValueId id : node.results) {
        const std::string& name = graph.value(id).name;
        const Tensor& value = search.value_of(id);
        rewriter.replace(id, replacement == Role::Input ? builder.input(value, name)
                                                        : builder.constant(value, name));
      }
      continue;
    }
    rewriter.copy(node);
    for (const ValueId id : node.operands) {
      if (id != kOmitted) observed[index_of(id)] = true;
    }
  }
  for (const Node& node : std::span(graph.nodes()).subspan(begin, end - begin))
    std::ranges::for_each(node.operands, observe);
  return std::move(rewriter).finish(outputs);
}

/// The graph with one node made by `replace`.
Graph with_node(const Graph& graph, size_t position,
                const std::function<void(Rewriter&, const Node&)>& replace) {
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes()) {
    if (&node == &graph.nodes()[position]) {
      replace(rewriter, node);
    } else {
      rewriter.copy(node);
    }
  }
  return std::move(rewriter).finish();
}

/// Tries `change` on each operand of each node, from the back, until it works for that node.
void for_each_operand(Search& search, void (*change)(Rewriter&, const Node&, size_t operand)) {
  for (size_t position = search.graph().nodes().size(); position-- > 0;) {
    if (position >= search.graph().nodes().size()) continue;
    for (size_t operand = search.graph().nodes()[position].operands.size(); operand-- > 0;) {
      if (!search.graph().nodes()[position].has_operand(operand)) continue;
      const auto replace = [&](Rewriter& rewriter, const Node& node) {
        change(rewriter, node, operand);
      };
      if (search.attempt([&] { return with_node(search.graph(), position, replace); })) break;
    }
  }
}

}  // namespace

void drop_outputs(Search& search) {
  // This also drops what no output needs.
  search.attempt([&] { return search.graph(); });
  remove_in_chunks(
      [&] { return std::ssize(search.graph().outputs()); },
      [&](int64_t begin, int64_t end) {
        ValueIds kept = search.graph().outputs();
        kept.erase(kept.begin() + begin, kept.begin() + end);
        return search.attempt([&] { return cone_of(search.graph(), kept, UnusedInputs::Drop); });
      });
}

void cut_nodes(Search& search) {
  remove_in_chunks(
      [&] { return std::ssize(search.graph().nodes()); },
      [&](int64_t begin, int64_t end) {
        const auto cut = [&](Role role) {
          return search.attempt([&] { return without_nodes(search, begin, end, role); });
        };
        // A rewrite may only fire on what a compiler has folded to a constant.
        return cut(Role::Input) || (end - begin == 1 && cut(Role::Constant));
      });
}

void bypass_nodes(Search& search) {
  for_each_operand(search, [](Rewriter& rewriter, const Node& node, size_t operand) {
    for (const ValueId id : node.results) rewriter.replace(id, rewriter[node.operands[operand]]);
  });
}

void drop_operands(Search& search) {
  for_each_operand(search, [](Rewriter& rewriter, const Node& node, size_t operand) {
    Node shorter = node;
    if (node.op.def().operands.most == Arity::kAny) {
      shorter.operands.erase(shorter.operands.begin() + static_cast<ptrdiff_t>(operand));
    } else {
      shorter.operands[operand] = kOmitted;
    }
    rewriter.copy(shorter);
  });
}

}  // namespace tgauge::reduction
