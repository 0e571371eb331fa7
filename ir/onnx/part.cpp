#include "ir/onnx/part.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge {
namespace {

using ValuesByName = std::unordered_map<std::string_view, const Value*>;

ValuesByName by_name(const Graph& graph) {
  ValuesByName values;
  for (const Value& value : graph.values()) values[value.name] = &value;
  return values;
}

template <class Message>
Message* find_named(google::protobuf::RepeatedPtrField<Message>& messages, std::string_view name) {
  const auto found = std::ranges::find(messages, name, &Message::name);
  return found == messages.end() ? nullptr : &*found;
}

/// What a Shape or a Size node gives.
Tensor measured(const onnx::NodeProto& node, const TensorType& type) {
  if (node.op_type() == "Size") return Tensor::from_ints({type.size()}).reshaped({});
  const auto bound = [&](std::string_view name, int64_t fallback) {
    const auto given = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
    const int64_t axis = given == node.attribute().end() ? fallback : given->i();
    return std::clamp<int64_t>(axis < 0 ? axis + type.rank() : axis, 0, type.rank());
  };
  const int64_t start = bound("start", 0);
  return Tensor::from_ints({type.shape.begin() + start,
                            type.shape.begin() + std::max(start, bound("end", type.rank()))});
}

/// Moves what a part needs from the graph of a model to a new one.
class ModelCutter {
 public:
  ModelCutter(onnx::ModelProto& model, const Graph& whole, const Graph& part)
      : old_(*model.mutable_graph()),
        lists_weights_(model.ir_version() < 4),
        part_(part),
        in_whole_(by_name(whole)),
        in_part_(by_name(part)),
        kept_nodes_(old_.node_size()) {
    for (int position = 0; position < old_.node_size(); ++position) {
      for (const std::string& name : old_.node(position).output()) producers_[name] = position;
    }
    for (onnx::TensorProto& weights : *old_.mutable_initializer())
      weights_[weights.name()] = &weights;
    for (const onnx::ValueInfoProto& input : old_.input()) note_labels(input);
  }

  /// Returns false if the part has a cut that the model has no name for.
  bool run() {
    for (const ValueId id : part_.inputs()) {
      if (!add_input(part_.value(id))) return false;
    }
    for (const ValueId id : part_.outputs()) {
      const Value& value = part_.value(id);
      if (value.role != Role::Result || !producers_.contains(value.name) ||
          find_named(*new_.mutable_output(), value.name) != nullptr)
        return false;
      declare(value, *old_.mutable_output(), *new_.add_output());
      wanted_.push_back(value.name);
    }
    while (!wanted_.empty()) {
      const std::string name = std::move(wanted_.back());
      wanted_.pop_back();
      if (!name.empty() && supplied_.insert(name).second && !supply(name)) return false;
    }
    for (int position = 0; position < old_.node_size(); ++position) {
      if (kept_nodes_[position]) new_.add_node()->Swap(old_.mutable_node(position));
    }
    new_.set_name(old_.name());
    old_.Swap(&new_);
    return true;
  }

 private:
  void note_labels(const onnx::ValueInfoProto& input) {
    const auto value = in_whole_.find(input.name());
    const auto& dims = input.type().tensor_type().shape().dim();
    if (value == in_whole_.end() || value->second->type.rank() != dims.size()) return;
    for (int axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].has_dim_value()) continue;
      labels_.try_emplace(value->second->type.shape[axis], dims[axis].dim_param());
    }
  }

  /// A new end is symbolic in the dims that are as long as a symbolic dim of the model. A length of
  /// 1 is too common to tell, except as the batch.
  void declare(const Value& value, google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& known,
               onnx::ValueInfoProto& declared) const {
    if (const onnx::ValueInfoProto* old = find_named(known, value.name)) {
      declared = *old;
      return;
    }
    declared.set_name(value.name);
    onnx::TypeProto::Tensor& type = *declared.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx_code(value.type.dtype));
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const int64_t length : value.type.shape) {
      const auto label = labels_.find(length);
      const bool is_symbolic = label != labels_.end() && (length != 1 || shape.dim_size() == 0);
      onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
      if (!is_symbolic) dim.set_dim_value(length);
      if (is_symbolic && !label->second.empty()) dim.set_dim_param(label->second);
    }
  }

  bool add_input(const Value& value) {
    const auto producer = producers_.find(value.name);
    if (producer == producers_.end() && find_named(*old_.mutable_input(), value.name) == nullptr)
      return false;
    declare(value, *old_.mutable_input(), *new_.add_input());
    return supplied_.insert(value.name).second;
  }

  void add_constant(const std::string& name, const Tensor& data) {
    *new_.add_initializer() = proto::encode(data, name);
    if (lists_weights_) declare({name, data.type()}, *old_.mutable_input(), *new_.add_input());
  }

  bool supply(const std::string& name) {
    if (const auto weights = weights_.find(name); weights != weights_.end()) {
      if (const onnx::ValueInfoProto* listed = find_named(*old_.mutable_input(), name))
        *new_.add_input() = *listed;
      new_.add_initializer()->Swap(weights->second);
      return true;
    }
    const auto producer = producers_.find(name);
    if (producer == producers_.end()) return false;
    const auto own = in_part_.find(name);
    const auto before = in_whole_.find(name);
    if (own != in_part_.end() && own->second->role == Role::Constant && before != in_whole_.end() &&
        before->second->role == Role::Result) {
      add_constant(name, *own->second->data);
      return true;
    }

    const onnx::NodeProto& node = old_.node(producer->second);
    if (node.domain().empty() && (node.op_type() == "Shape" || node.op_type() == "Size") &&
        !in_part_.contains(node.input(0)) && in_whole_.contains(node.input(0))) {
      add_constant(name, measured(node, in_whole_.at(node.input(0))->type));
      return true;
    }
    kept_nodes_[producer->second] = true;
    wanted_.insert(wanted_.end(), node.input().begin(), node.input().end());
    // A name can't be both an input and a result.
    return std::ranges::none_of(node.output(), [&](const std::string& result) {
      return find_named(*new_.mutable_input(), result) != nullptr;
    });
  }

  onnx::GraphProto& old_;
  bool lists_weights_;
  const Graph& part_;
  ValuesByName in_whole_;
  ValuesByName in_part_;
  std::unordered_map<std::string, int> producers_;
  std::unordered_map<std::string, onnx::TensorProto*> weights_;
  /// The names of the symbolic dims, by their lengths in this run.
  std::unordered_map<int64_t, std::string> labels_;

  onnx::GraphProto new_;
  std::vector<bool> kept_nodes_;
  std::vector<std::string> wanted_;
  std::unordered_set<std::string> supplied_;
};

}  // namespace

Case cut_from(const Case& whole, Graph part) {
  Case cut = whole.with_graph(std::move(part));
  if (whole.onnx_source == nullptr || whole.is_traced) return cut;
  onnx::ModelProto model;
  proto::parse(*whole.onnx_source, model);
  if (ModelCutter(model, whole.graph, cut.graph).run())
    cut.onnx_source = std::make_shared<const std::string>(proto::serialised(model));
  return cut;
}

}  // namespace tgauge
