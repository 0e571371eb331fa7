#pragma once

#include "reference/forms/forms.h"

namespace tgauge::reference {

/// Collects the forms of one node under one term. Each term has a file that builds on it.
class Finder {
 public:
  Finder(const Graph& in, const Node& of, Term term, std::vector<Form>& forms)
      : graph(in), node(of), op(of.op.name()), term_(term), forms_(forms) {}

  using In = const Wires&;

  void add(ValueIds operands, std::function<Wire(In)> build) const {
    forms_.push_back({term_, std::move(operands), std::move(build)});
  }
  ValueId operand(size_t position) const { return node.operands[position]; }
  /// The node that makes an operand, if it is of the op `name`.
  const Node* from(size_t position, std::string_view name) const {
    return graph.producer(operand(position), name);
  }

  const Graph& graph;
  const Node& node;
  std::string_view op;

 private:
  Term term_;
  std::vector<Form>& forms_;
};

void find_composite_forms(const Finder& finder);
void find_identities(const Finder& finder);
void find_requantisations(const Finder& finder);

inline Wire largest_of(const Wire& scales) {
  return scales.cast(DType::F32).then("Abs").then("ReduceMax", {}, {{"keepdims", 0}});
}

}  // namespace tgauge::reference
