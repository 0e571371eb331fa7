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
  Entry entry{.role = Role::Input, .depends_on_input = true};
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
  const auto read = [this, tensor] { return proto::decode(tensor, folder_); };
  return constant(proto::type_of(tensor), read, std::move(name));
}

ValueIds Draft::add(Operation op, ValueIds operands, Naming naming) {
  require(std::ssize(graph().nodes()) < limits::kNodes,
          "the model unrolls to more than the limit of {} nodes; use fewer steps", limits::kNodes);
  const OpDef& def = op.def();
  Entry entry{.is_measured = def.family == Family::Reducing || def.family == Family::Selecting};
  for (const ValueId id : operands) {
    if (id == kOmitted) continue;
    const Entry& operand = entries_[index_of(id)];
    entry.depends_on_input = entry.depends_on_input || operand.depends_on_input;
    entry.is_rounded = entry.is_rounded || operand.is_rounded;
    entry.is_measured = entry.is_measured || operand.is_measured;
  }
  // A comparison is unsure too, beside a NaN or a subnormal.
  const bool reads_floats = !operands.empty() && is_float(type(operands.front()).dtype);
  ValueIds results = builder_.add(std::move(op), std::move(operands), std::move(naming));
  if (def.count != nullptr && entry.is_rounded) assumed_.push_back(results.front());
  const bool computes = def.family != Family::Movement && def.family != Family::Irregular;
  entry.is_rounded = entry.is_rounded || def.family == Family::Quantised ||
                     (computes && (reads_floats || is_float(type(results.front()).dtype)));
  entries_.resize(graph().values().size(), entry);
  return results;
}

/// The walk stops at known values, so that all the walks together visit a node once.
std::vector<size_t> Draft::nodes_to_evaluate(ValueId id, bool may_fill) {
  std::set<size_t> nodes;
  ValueIds pending{id};
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (next == kOmitted || entries_[index_of(next)].known) continue;
    const Value& value = graph().value(next);
    if (value.role != Role::Result) {
      Elements& elements = entries_[index_of(next)].elements;
      if (!elements && may_fill && options_.fill)
        elements = [data = options_.fill(value.type, value.name, true)] { return data; };
      require(elements != nullptr,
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

std::vector<Tensor> Draft::evaluate(const Graph& graph) const {
  invariant(options_.evaluate != nullptr, "shape arithmetic needs an evaluator");
  return options_.evaluate(graph);
}

/// Nodes go one at a time, so that each result is rounded to its dtype, as a runtime does.
void Draft::evaluate(const Node& node) {
  Builder alone;
  ValueIds operands;
  for (const ValueId id : node.operands) {
    operands.push_back(id == kOmitted ? id : alone.input(load(id)));
  }
  ValueIds results = alone.add(node.op, operands, {std::vector<std::string>(node.results.size())});
  std::vector<Tensor> values;
  try {
    values = evaluate(std::move(alone).finish(std::move(results)));
  } catch (const std::runtime_error& error) {
    reject("it needs {}, whose node fails when run alone: {}",
           in_quotes(graph().value(node.results.front()).name), error.what());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    entries_[index_of(node.results[i])].known = values[i];
    computed_bytes_ += values[i].type().bytes();
  }
}

Tensor Draft::known(ValueId id) {
  require(type(id).size() <= limits::kResultsPerNode, "{} is too long for a shape-like operand",
          to_string(type(id)));
  const Entry& entry = entries_[index_of(id)];
  if (entry.depends_on_input && (entry.is_rounded || entry.is_measured)) return followed(id);
  const std::vector<size_t> nodes = nodes_to_evaluate(id, is_traced_);
  for (const size_t node : nodes) evaluated_work_ += estimated_work(graph(), graph().nodes()[node]);
  require(evaluated_work_ <= limits::kShapeWork,
          "the model's shape arithmetic passes the limit of {:.0e} operations; store this operand "
          "as a constant",
          limits::kShapeWork);
  return computed(id, nodes);
}

Tensor Draft::computed(ValueId id, const std::vector<size_t>& nodes) {
  for (const size_t node : nodes) evaluate(graph().nodes()[node]);
  return load(id);
}

Tensor Draft::value_of(ValueId id) {
  const std::vector<size_t> nodes = nodes_to_evaluate(id, true);
  for (const size_t node : nodes) followed_work_ += estimated_work(graph(), graph().nodes()[node]);
  require(followed_work_ <= limits::kWork,
          "the model passes the limit of {:.0e} operations; use smaller inputs", limits::kWork);
  return computed(id, nodes);
}

Tensor Draft::followed(ValueId id) {
  note_trace();
  if (entries_[index_of(id)].is_rounded) assumed_.push_back(id);
  return value_of(id);
}

bool Draft::may_tip(ValueId id) {
  if (!entries_[index_of(id)].is_rounded || !options_.may_tip || doubts_left_-- <= 0) return false;
  return options_.may_tip(cone({id}));
}

void Draft::assume_anything() {
  assumed_.push_back(
      add(Op::Unspecified, {constant(Tensor::scalar(DType::Bool, 0))}, {{"of", "Algorithm"}}));
}

void Draft::count_trip() {
  require(++trips_ <= limits::kTrips,
          "the model's loops pass the limit of {} trips; give inputs on which they end sooner",
          limits::kTrips);
}

Graph Draft::cone(const ValueIds& outputs) {
  const std::vector<bool> needed = needed_for(graph(), outputs);
  Rewriter rewriter(graph());
  for (const ValueId id : graph().inputs()) {
    if (needed[index_of(id)]) rewriter.replace(id, rewriter.builder().input(load(id)));
  }
  for (const Node& node : graph().nodes()) {
    if (needed[index_of(node.results.front())]) rewriter.copy(node);
  }
  return std::move(rewriter).finish(outputs);
}

Draft::Finished Draft::finish(const ValueIds& outputs) && {
  check_limits(graph());
  const std::vector<bool> needed = needed_for(graph(), outputs);
  Finished finished{.flaw = std::move(flaw_), .is_traced = is_traced_};
  if (!assumed_.empty())
    finished.assumptions =
        std::make_shared<const Assumptions>(cone(assumed_), std::move(reliance_));
  const bool may_freeze = !is_traced_ && !options_.keeps_inputs;
  Rewriter rewriter(graph());
  for (const ValueId id : graph().inputs()) {
    const Value& value = graph().value(id);
    const Entry& entry = entries_[index_of(id)];
    if (entry.role == Role::Constant) {
      if (!needed[index_of(id)]) continue;
      rewriter.replace(id, rewriter.builder().constant(load(id), value.name));
    } else if (may_freeze && entry.known && !needed[index_of(id)]) {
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
