#pragma once

#include "ir/case/forms.h"
#include "reference/forms/forms.h"

namespace tgauge::reference {

/// Collects the other formulas of one node. Each term has a file that builds on it.
class Finder {
 public:
  Finder(const Graph& in, const Node& of, const Contract& contract, std::vector<Formula>& found)
      : graph(in), node(of), op(of.op.id()), contract_(contract), found_(found) {}

  using In = const Wires&;

  bool allows(Form form) const { return contract_.allows(form); }
  /// Does nothing unless the contract grants the form.
  void add(Form form, ValueIds operands, std::function<Wire(In)> build) const {
    if (allows(form)) found_.push_back({form, std::move(operands), std::move(build)});
  }
  ValueId operand(size_t position) const { return node.operands[position]; }
  /// Without those that are omitted.
  ValueIds given_operands() const {
    ValueIds given = node.operands;
    std::erase(given, kOmitted);
    return given;
  }
  /// The node that makes an operand, if it is a node of `wanted`.
  const Node* from(size_t position, Op wanted) const {
    return graph.producer(operand(position), wanted);
  }

  const Graph& graph;
  const Node& node;
  Op op;

 private:
  const Contract& contract_;
  std::vector<Formula>& found_;
};

void find_composite_forms(const Finder& finder);
void find_identities(const Finder& finder);
void find_requantisations(const Finder& finder);

/// Keeps arithmetic that only describes a bound out of the regions on either side of it.
inline Wire alone(const Wire& value) { return value.then(Op::Max, {value}); }

inline Wire largest_of(const Wire& scales) {
  return scales.cast(DType::F32).then(Op::Abs).then(Op::ReduceMax, {}, {{"keepdims", 0}});
}

}  // namespace tgauge::reference
