#include "ir/graph/graph.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

#include "ir/base/error.h"

namespace tgauge {
namespace {

bool scalars_fit_attributes(const Graph& graph, const Node& node) {
  const size_t count = node.op.def().early_scalar_attrs.size();
  Reals scalars;
  for (size_t operand = 1; operand <= count; ++operand) {
    if (!node.has_operand(operand)) continue;
    const Tensor* data = graph.constant(node.operands[operand]);
    if (data == nullptr || nearest_in(DType::F32, data->real(0)) != data->real(0)) return false;
    scalars.push_back(data->real(0));
  }
  if (!node.op.is(Op::Clip)) return true;
  // The bounds had to be in order, and one left out was an end of f32's range.
  return std::ranges::is_sorted(scalars) &&
         (scalars.size() == count || graph.type(node.operands[0]).dtype != DType::F64);
}

}  // namespace

const Tensor& Graph::data(ValueId id) const {
  const std::optional<Tensor>& data = value(id).data;
  if (!data) broken("a value without elements was read");
  return *data;
}

const Tensor* Graph::constant(ValueId id) const {
  return value(id).role == Role::Constant ? &data(id) : nullptr;
}

const Node* Graph::producer(ValueId id) const {
  return value(id).role == Role::Result ? &nodes_[index_of(value(id).producer)] : nullptr;
}

const Node* Graph::producer(ValueId id, Op op) const {
  const Node* node = producer(id);
  return node != nullptr && node->op.is(op) ? node : nullptr;
}

Call Graph::call(const Operation& op, const ValueIds& operands) const {
  std::vector<const TensorType*> types;
  types.reserve(operands.size());
  for (const ValueId id : operands) types.push_back(id == kOmitted ? nullptr : &type(id));
  return {op, std::move(types)};
}

Types Graph::types(const ValueIds& ids) const {
  Types found;
  for (const ValueId id : ids) found.push_back(type(id));
  return found;
}

ValueIds Graph::leaves() const {
  ValueIds ids = inputs_;
  ids.insert(ids.end(), constants_.begin(), constants_.end());
  return ids;
}

std::vector<Tensor> Graph::input_data() const {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs_.size());
  for (const ValueId id : inputs_) tensors.push_back(data(id));
  return tensors;
}

bool has_onnx_form(const Graph& graph) {
  return std::ranges::none_of(
      graph.nodes(), [](const Node& node) { return node.op.def().origin == OpOrigin::Own; });
}

bool has_opaque_nodes(const Graph& graph) { return std::ranges::any_of(graph.nodes(), is_opaque); }

std::vector<bool> after_opaque(const Graph& graph) {
  std::vector<bool> unknown(graph.values().size());
  for (const Node& node : graph.nodes()) {
    const bool depends = is_opaque(node) || std::ranges::any_of(node.operands, [&](ValueId id) {
                           return id != kOmitted && unknown[index_of(id)];
                         });
    for (const ValueId id : node.results) unknown[index_of(id)] = depends;
  }
  return unknown;
}

std::string_view op_name(const Node& node) {
  return is_opaque(node) ? node.op.choice("op") : node.op.name();
}

void refuse_narrow_dtypes(const Graph& graph) {
  for (const Value& value : graph.values()) {
    if (is_narrow(value.type.dtype))
      unsupported("the dtype {} is not supported", to_string(value.type.dtype));
  }
}

std::string_view op_domain(const Node& node) {
  return is_opaque(node) ? node.op.choice("domain") : node.op.def().domain;
}

size_t observed_count(const Node& node) { return is_opaque(node) ? node.results.size() : 0; }

std::vector<int> use_counts(const Graph& graph) {
  std::vector<int> uses(graph.values().size());
  for (const ValueId id : graph.outputs()) ++uses[index_of(id)];
  for (const Node& node : graph.nodes()) {
    for (const ValueId id : node.operands) {
      if (id != kOmitted) ++uses[index_of(id)];
    }
  }
  return uses;
}

std::vector<std::string> value_names(const Graph& graph) {
  std::unordered_set<std::string> taken;
  std::vector<std::string> names;
  for (const Value& value : graph.values()) {
    names.push_back(taken.insert(value.name).second ? value.name : "");
  }
  constexpr std::array kPrefixes = {'x', 'c', 'v'};
  std::array<int, kPrefixes.size()> next{};
  for (size_t id = 0; id < names.size(); ++id) {
    const auto role = static_cast<size_t>(graph.values()[id].role);
    while (names[id].empty()) {
      std::string name = kPrefixes[role] + std::to_string(next[role]++);
      if (!taken.contains(name)) names[id] = std::move(name);
    }
  }
  return names;
}

std::vector<bool> needed_for(const Graph& graph, const ValueIds& roots) {
  std::vector<bool> needed(graph.values().size());
  for (const ValueId id : roots) needed[index_of(id)] = true;
  for (size_t position = graph.nodes().size(); position-- > 0;) {
    const Node& node = graph.nodes()[position];
    if (std::ranges::none_of(node.results,
                             [&](ValueId id) -> bool { return needed[index_of(id)]; })) {
      continue;
    }
    for (const ValueId id : node.results) needed[index_of(id)] = true;
    for (const ValueId id : node.operands) {
      if (id != kOmitted) needed[index_of(id)] = true;
    }
  }
  return needed;
}

double estimated_work(const Graph& graph, const Node& node) {
  double work = 0;
  for (const ValueIds* ids : {&node.operands, &node.results}) {
    for (const ValueId id : *ids) {
      if (id != kOmitted) work = std::max(work, static_cast<double>(graph.type(id).size()));
    }
  }
  const auto count = node.op.def().work;
  return count != nullptr ? work + count(graph.call(node), graph.types(node.results)) : work;
}

double estimated_work(const Graph& graph) {
  double work = 0;
  // A backward pass takes about twice as much as all that comes before it.
  for (const Node& node : graph.nodes())
    work += estimated_work(graph, node) + (node.op.def().reads_whole_graph ? 2 * work : 0);
  return work;
}

int first_opset(const Graph& graph, const Node& node) {
  return std::max(first_opset(graph.call(node)), scalars_fit_attributes(graph, node) ? 1 : 11);
}

int first_opset(const Graph& graph) {
  int opset = 1;
  for (const Node& node : graph.nodes()) opset = std::max(opset, first_opset(graph, node));
  return opset;
}

}  // namespace tgauge
