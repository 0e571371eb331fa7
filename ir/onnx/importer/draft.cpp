#include "ir/onnx/importer/draft.h"

#include <set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verifier.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge::importer {

ValueId Draft::add_leaf(const TensorType& type, Entry entry, std::string name) {
  check_shape(type.shape);
  stored_bytes_ += type.bytes();
  require(stored_bytes_ <= limits::kStoredBytes,
          "the model's inputs and constants pass the limit of {} bytes; use smaller dims",
          limits::kStoredBytes);
  const ValueId id = builder_.parameter(type);
  builder_.rename(id, std::move(name));
  entries_.push_back(std::move(entry));
  return id;
}

ValueId Draft::input(const TensorType& type, std::optional<Tensor> data, std::string name) {
  check_shape(type.shape);
  if (type.size() == 0) data = Tensor(type, "");
  Entry entry{Role::Input};
  if (data) entry.elements = [data] { return *data; };
  return add_leaf(type, std::move(entry), std::move(name));
}

ValueId Draft::constant(const TensorType& type, Elements elements, std::string name) {
  return add_leaf(type, {Role::Constant, std::move(elements)}, std::move(name));
}

ValueId Draft::constant(const Tensor& data, std::string name) {
  return constant(data.type(), [data] { return data; }, std::move(name));
}

ValueId Draft::constant(const onnx::TensorProto& tensor, std::string name) {
  // Data in the model's own file can't be much larger than that file.
  if (!proto::is_external(tensor)) return constant(proto::decode(tensor, folder_), std::move(name));
  const auto read = [this, &tensor] { return proto::decode(tensor, folder_); };
  return constant(proto::type_of(tensor), read, std::move(name));
}

ValueIds Draft::add(Operation op, ValueIds operands, Naming naming) {
  ValueIds results = builder_.add(std::move(op), std::move(operands), std::move(naming));
  entries_.resize(graph().values().size());
  return results;
}

/// The walk stops at known values, so that all the walks together visit a node once.
std::vector<size_t> Draft::nodes_to_evaluate(ValueId id) const {
  std::set<size_t> nodes;
  ValueIds pending{id};
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (next == kOmitted || entries_[index_of(next)].known) continue;
    const Value& value = graph().value(next);
    if (value.role != Role::Result) {
      require(entries_[index_of(next)].elements != nullptr,
              "it depends on the values of the input {}; give them with --inputs FILE.npz",
              in_quotes(value.name));
    } else if (nodes.insert(index_of(value.producer)).second) {
      const ValueIds& operands = graph().producer(next)->operands;
      pending.insert(pending.end(), operands.begin(), operands.end());
    }
  }
  return {nodes.begin(), nodes.end()};
}

const Tensor& Draft::load(ValueId id) {
  Entry& entry = entries_[index_of(id)];
  if (!entry.known) {
    entry.known = at_place("tensor " + in_quotes(graph().value(id).name), entry.elements);
  }
  return *entry.known;
}

/// Nodes go one at a time, so that each result is rounded to its dtype, as a runtime does.
void Draft::evaluate(const Node& node) {
  invariant(evaluate_ != nullptr, "shape arithmetic needs an evaluator");
  Builder alone;
  ValueIds operands;
  for (const ValueId id : node.operands) {
    operands.push_back(id == kOmitted ? id : alone.input(load(id)));
  }
  ValueIds results = alone.add(node.op, operands, {std::vector<std::string>(node.results.size())});
  std::vector<Tensor> values;
  try {
    values = evaluate_(std::move(alone).finish(std::move(results)));
  } catch (const std::runtime_error& error) {
    reject("it needs {}, whose node fails when run alone: {}",
           in_quotes(graph().value(node.results.front()).name), error.what());
  }
  for (size_t i = 0; i < values.size(); ++i) entries_[index_of(node.results[i])].known = values[i];
}

Tensor Draft::known(ValueId id) {
  require(type(id).size() <= limits::kResultsPerNode, "{} is too long for a shape-like operand",
          to_string(type(id)));
  const std::vector<size_t> nodes = nodes_to_evaluate(id);
  for (const size_t node : nodes) evaluated_work_ += estimated_work(graph(), graph().nodes()[node]);
  require(evaluated_work_ <= limits::kShapeWork,
          "the model's shape arithmetic passes the limit of {:.0e} operations; store this operand "
          "as a constant",
          limits::kShapeWork);
  for (const size_t node : nodes) evaluate(graph().nodes()[node]);
  return load(id);
}

Draft::Finished Draft::finish(const ValueIds& outputs) && {
  check_limits(graph());
  const std::vector<bool> needed = needed_for(graph(), outputs);
  Finished finished{.flaw = std::move(flaw_)};
  Rewriter rewriter(graph());
  for (const ValueId id : graph().inputs()) {
    const Value& value = graph().value(id);
    const Entry& entry = entries_[index_of(id)];
    if (entry.role == Role::Constant) {
      if (!needed[index_of(id)]) continue;
      rewriter.replace(id, rewriter.builder().constant(load(id), value.name));
    } else if (entry.known && !needed[index_of(id)]) {
      finished.frozen_inputs.push_back({value.name, *entry.known});
    } else {
      const Tensor data = entry.elements ? load(id) : Tensor::filled(value.type, 0);
      rewriter.replace(id, rewriter.builder().input(data, value.name));
      if (!entry.elements) finished.unbound_inputs.push_back(rewriter[id]);
    }
  }
  for (const Node& node : graph().nodes()) {
    if (needed[index_of(node.results.front())]) rewriter.copy(node);
  }
  finished.graph = std::move(rewriter).finish(outputs);
  return finished;
}

}  // namespace tgauge::importer
