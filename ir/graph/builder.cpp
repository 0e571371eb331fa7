#include "ir/graph/builder.h"

#include <algorithm>

#include "ir/base/error.h"

namespace tgauge {

ValueId Builder::add_value(Value value) {
  const auto id = static_cast<ValueId>(graph_.values_.size());
  if (value.role == Role::Input) graph_.inputs_.push_back(id);
  if (value.role == Role::Constant) graph_.constants_.push_back(id);
  graph_.values_.push_back(std::move(value));
  return id;
}

ValueId Builder::input(Tensor data, std::string name) {
  TensorType type = data.type();
  return add_value({std::move(name), std::move(type), Role::Input, std::move(data)});
}

ValueId Builder::parameter(TensorType type) {
  return add_value({.type = std::move(type), .role = Role::Input});
}

ValueId Builder::constant(Tensor data, std::string name) {
  TensorType type = data.type();
  return add_value({std::move(name), std::move(type), Role::Constant, std::move(data)});
}

ValueIds Builder::add(Operation op, ValueIds operands, Naming naming) {
  while (!operands.empty() && operands.back() == kOmitted) operands.pop_back();
  for (const ValueId id : operands) {
    invariant(id == kOmitted || index_of(id) < graph_.values_.size(), "an operand is undefined");
  }
  Types types = infer_types(graph_.call(op, operands));

  if (const auto check = op.def().check_place) check(graph_, {op, operands});
  const size_t least = op.def().optional_results ? 1 : types.size();
  if (naming.results.empty()) naming.results.resize(least);
  if (naming.results.size() < least || naming.results.size() > types.size()) {
    reject("it has {}, but {} named", counted(std::ssize(types), "result"),
           naming.results.size() == 1 ? "1 is" : fmt::format("{} are", naming.results.size()));
  }

  const auto producer = static_cast<NodeId>(graph_.nodes_.size());
  ValueIds results;
  for (size_t i = 0; i < naming.results.size(); ++i) {
    results.push_back(add_value(
        {std::move(naming.results[i]), std::move(types[i]), Role::Result, std::nullopt, producer}));
  }
  graph_.nodes_.push_back({std::move(op), std::move(operands), results, std::move(naming.node)});
  return results;
}

void Builder::truncate(size_t count) {
  const auto dropped = [count](ValueId id) { return index_of(id) >= count; };
  while (!graph_.nodes_.empty() && dropped(graph_.nodes_.back().results.back())) {
    graph_.nodes_.pop_back();
  }
  std::erase_if(graph_.inputs_, dropped);
  std::erase_if(graph_.constants_, dropped);
  graph_.values_.erase(graph_.values_.begin() + static_cast<ptrdiff_t>(count),
                       graph_.values_.end());
}

Graph Builder::finish(ValueIds outputs) && {
  graph_.outputs_ = std::move(outputs);
  return std::move(graph_);
}

}  // namespace tgauge
