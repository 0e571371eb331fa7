#include "ir/case/gaps.h"

#include <fmt/core.h>

#include <algorithm>

namespace tgauge {
namespace {

std::string dtype_trait(const Graph& graph, const Node& node) {
  const DType main = graph.type(node.operands[node.op.def().typed_operand]).dtype;
  DTypeSet others;
  for (const ValueIds* ids : {&node.operands, &node.results}) {
    for (const ValueId id : *ids) {
      if (id != kOmitted) others = others | DTypeSet{graph.type(id).dtype};
    }
  }
  others = others - DTypeSet{main};
  return std::string(to_string(main)) + (others.empty() ? "" : " with " + to_string(others));
}

}  // namespace

std::vector<std::string> traits_of(const Graph& graph, const Node& node) {
  const OpDef& def = node.op.def();
  std::vector<std::string> traits{dtype_trait(graph, node)};
  if (def.family != Family::Elementwise && def.family != Family::Activation)
    traits.push_back(fmt::format("rank {}", graph.type(node.operands.front()).rank()));
  for (const auto& [name, value] : node.op.attrs()) {
    const AttrKind kind = def.find_attr(name)->kind;
    const bool has_few_values = kind == AttrKind::Flag || kind == AttrKind::Choice;
    traits.push_back(has_few_values ? fmt::format("{}={}", name, to_string(value)) : name);
    if (name == "size" && node.op.is(Op::LRN) && node.op.integer(name) % 2 == 0)
      traits.emplace_back("an even size");
    if (name == "auto_pad" && node.op.choice(name).starts_with("SAME") &&
        std::ranges::any_of(node.op.ints("dilations"), [](int64_t step) { return step > 1; })) {
      traits.emplace_back("automatic pads with dilations");
    }
  }
  for (int i = 1; def.operands.most != Arity::kAny && i < std::ssize(node.operands); ++i) {
    const bool matters =
        i >= def.operands.least || std::ranges::count(def.auxiliary_operands, i) > 0;
    if (!matters || !node.has_operand(i)) continue;
    traits.push_back(fmt::format("operand {} as {} {}", i,
                                 graph.constant(node.operands[i]) != nullptr ? "a fixed" : "a free",
                                 graph.type(node.operands[i]).rank() == 0 ? "scalar" : "tensor"));
  }
  if (node.results.size() > 1) traits.emplace_back("several results");
  return traits;
}

std::string opset_trait(int opset) { return fmt::format("opset {}", opset); }

std::string opset_trait(int opset, DType dtype) {
  return fmt::format("opset {} for {}", opset, to_string(dtype));
}

DTypeSet Gaps::lacked_dtypes(const OpDef& op, std::optional<int> opset) const {
  const auto found = ops.find(op.name);
  if (found == ops.end()) return {};
  const auto& [dtypes, traits] = found->second;
  if (!opset || traits.empty()) return dtypes;
  // Those of one opset stand together in the set.
  const std::string prefix = opset_trait(*opset);
  DTypeSet lacked = dtypes;
  for (auto at = traits.lower_bound(prefix); at != traits.end() && at->starts_with(prefix); ++at) {
    if (*at == prefix) return kAnyDType;
    for (const DType dtype : kAllDTypes) {
      if (at->substr(at->rfind(' ') + 1) == to_string(dtype)) lacked = lacked | DTypeSet{dtype};
    }
  }
  return lacked;
}

bool Gaps::lacks(const Graph& graph, const Node& node) const {
  const auto found = ops.find(node.op.name());
  if (found == ops.end()) return false;
  const auto& [dtypes, traits] = found->second;
  if (dtypes.contains(graph.type(node.operands[node.op.def().typed_operand]).dtype)) return true;
  return !traits.empty() &&
         std::ranges::any_of(traits_of(graph, node),
                             [&](const std::string& trait) { return traits.contains(trait); });
}

}  // namespace tgauge
