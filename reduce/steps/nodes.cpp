#include <algorithm>

#include "ir/base/error.h"
#include "ir/ops/groups.h"
#include "reduce/steps/steps.h"

namespace tgauge::reduction {
namespace {

/// In a larger case, the composite is unlikely to be what matters.
constexpr size_t kMostNodesToExpand = 4;

/// Tries `replace` on each node, from the back.
void for_each_node(Search& search, const Replacement& replace) {
  for (size_t position = search.graph().nodes().size(); position-- > 0;) {
    if (position < search.graph().nodes().size())
      search.attempt([&] { return with_node(search.graph(), position, replace); });
  }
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

/// The plainest op of a node's kind, with those of the node's attributes that it has.
Operation plainest_sibling(const Node& node) {
  Op sibling = node.op.id();
  if (is_reduction(node.op.def())) sibling = Op::ReduceSum;
  if (node.op.is(Op::AveragePool)) sibling = Op::MaxPool;
  if (node.op.def().family == Family::Elementwise && node.operands.size() == 2) sibling = Op::Add;
  Attrs attrs = node.op.attrs();
  std::erase_if(attrs, [&](const auto& attr) { return !def_of(sibling).find_attr(attr.first); });
  return Operation(sibling, std::move(attrs));
}

/// Replaces a node by `op` on its first operand.
void pass_through(Rewriter& rewriter, const Node& node, Operation op) {
  require(node.results.size() == 1, "the node has other results");
  Node plain = node;
  plain.operands.resize(1);
  rewriter.copy(plain, std::move(op));
}

}  // namespace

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
  for_each_node(search, [&](Rewriter& rewriter, const Node& node) {
    require(
        node.results.size() > 1 && use_counts(search.graph())[index_of(node.results.back())] == 0,
        "the last result is needed");
    Node shorter = node;
    shorter.results.pop_back();
    rewriter.copy(shorter);
  });
}

void swap_ops(Search& search) {
  const Swaps swaps = search.options().swaps;
  if (swaps == Swaps::None) return;
  const auto is_alone = [&] { return search.graph().nodes().size() == 1; };
  for_each_node(search, [&](Rewriter& rewriter, const Node& node) {
    require(!is_alone(), "the node is no bystander");
    pass_through(rewriter, node, Operation(Op::Neg));
  });
  for_each_node(search, [&](Rewriter& rewriter, const Node& node) {
    require(!is_alone(), "the node is no bystander");
    const TensorType& result = search.graph().type(node.results.front());
    const int64_t size = search.graph().type(node.operands.front()).size();
    const Shape shape = size == result.size() ? result.shape : Shape{size};
    pass_through(rewriter, node, Operation(Op::Reshape, {{"shape", shape}}));
  });
  for_each_node(search, [&](Rewriter& rewriter, const Node& node) {
    // Pools share the code that places their windows.
    require(swaps == Swaps::Any || !is_alone() || node.op.is(Op::AveragePool),
            "the node's own arithmetic is wrong");
    rewriter.copy(node, plainest_sibling(node));
  });
}

void order_operands(Search& search) {
  for_each_node(search, [](Rewriter& rewriter, const Node& node) {
    require(node.op.is_any({Op::Add, Op::Mul, Op::Max, Op::Min}), "the order matters");
    Node swapped = node;
    std::ranges::reverse(swapped.operands);
    rewriter.copy(swapped);
  });
}

bool expand_composites(Search& search) {
  const Graph graph = search.graph();
  if (graph.nodes().size() > kMostNodesToExpand || has_opaque_nodes(graph)) return false;
  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    if (!graph.nodes()[position].op.def().is_composite()) continue;
    Graph expanded = with_node(graph, position, [](Rewriter& rewriter, const Node& node) {
      rewriter.expand(node, [](const OpDef&) { return true; });
    });
    if (search.detour(pruned(expanded, UnusedInputs::Drop), run_to_fixed_point)) return true;
  }
  return false;
}

}  // namespace tgauge::reduction
