#include "ir/onnx/proto/nodes.h"

#include <algorithm>
#include <sstream>

#include "ir/onnx/proto/tensors.h"

namespace tgauge::proto {
namespace {

Strings captured_by(const onnx::GraphProto& graph) {
  std::set<std::string> names;
  for (const onnx::ValueInfoProto& output : graph.output()) names.insert(output.name());
  for (const onnx::NodeProto& node : graph.node()) {
    for (std::string& name : reads_of(node)) names.insert(std::move(name));
  }
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.output()) names.erase(name);
  }
  for (const onnx::ValueInfoProto& input : graph.input()) names.erase(input.name());
  for (const onnx::TensorProto& tensor : graph.initializer()) names.erase(tensor.name());
  return {names.begin(), names.end()};
}

}  // namespace

void declare(onnx::ValueInfoProto& value, const std::string& name, const TensorType& type) {
  value.set_name(name);
  onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(onnx_code(type.dtype));
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const int64_t dim : type.shape) shape.add_dim()->set_dim_value(dim);
}

onnx::AttributeProto attribute(const std::string& name, const Attr& value) {
  onnx::AttributeProto attr;
  attr.set_name(name);
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    attr.set_type(onnx::AttributeProto::INT);
    attr.set_i(*integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    attr.set_type(onnx::AttributeProto::FLOAT);
    attr.set_f(static_cast<float>(*real));
  } else if (const auto* ints = std::get_if<Ints>(&value)) {
    attr.set_type(onnx::AttributeProto::INTS);
    attr.mutable_ints()->Add(ints->begin(), ints->end());
  } else if (const auto* reals = std::get_if<Reals>(&value)) {
    attr.set_type(onnx::AttributeProto::FLOATS);
    for (const double entry : *reals) attr.add_floats(static_cast<float>(entry));
  } else {
    attr.set_type(onnx::AttributeProto::STRING);
    attr.set_s(std::get<std::string>(value));
  }
  return attr;
}

void declare_open(onnx::ValueInfoProto& value, const std::string& name, const TensorType& type) {
  declare(value, name, type);
  for (auto& dim : *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
    dim.Clear();
}

onnx::AttributeProto words_attribute(const std::string& name, const std::string& words) {
  onnx::AttributeProto attr;
  attr.set_name(name);
  attr.set_type(onnx::AttributeProto::STRINGS);
  std::istringstream list(words);
  for (std::string word; std::getline(list, word, ',');) attr.add_strings(word);
  return attr;
}

const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? nullptr : &*found;
}

onnx::NodeProto node(std::string_view op, const Strings& inputs, const Strings& outputs,
                     const Attrs& attrs) {
  onnx::NodeProto made;
  made.set_op_type(std::string(op));
  for (const std::string& name : inputs) made.add_input(name);
  for (const std::string& name : outputs) made.add_output(name);
  for (const auto& [name, value] : attrs) *made.add_attribute() = attribute(name, value);
  return made;
}

onnx::NodeProto constant_node(const std::string& name, const Tensor& value) {
  onnx::NodeProto made = node("Constant", {}, {name});
  onnx::AttributeProto& attr = *made.add_attribute();
  attr.set_name("value");
  attr.set_type(onnx::AttributeProto::TENSOR);
  *attr.mutable_t() = encode(value, "");
  return made;
}

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

void each_node(const Nodes& nodes, const std::function<void(const onnx::NodeProto&)>& visit) {
  for (const onnx::NodeProto& node : nodes) {
    visit(node);
    for (const onnx::AttributeProto& attr : node.attribute()) each_node(attr.g().node(), visit);
  }
}

void each_list(Nodes& nodes, const std::function<void(Nodes&)>& visit) {
  visit(nodes);
  for (onnx::NodeProto& node : nodes) {
    for (onnx::AttributeProto& attr : *node.mutable_attribute()) {
      if (attr.has_g()) each_list(*attr.mutable_g()->mutable_node(), visit);
    }
  }
}

void each_node(const onnx::ModelProto& model,
               const std::function<void(const onnx::NodeProto&)>& visit) {
  each_node(model.graph().node(), visit);
  for (const onnx::FunctionProto& function : model.functions()) each_node(function.node(), visit);
}

void each_list(onnx::ModelProto& model, const std::function<void(Nodes&)>& visit) {
  each_list(*model.mutable_graph()->mutable_node(), visit);
  for (onnx::FunctionProto& function : *model.mutable_functions())
    each_list(*function.mutable_node(), visit);
}

Strings reads_of(const onnx::NodeProto& node) {
  Strings names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attr : node.attribute()) {
    if (attr.has_g()) std::ranges::move(captured_by(attr.g()), std::back_inserter(names));
  }
  return names;
}

void prune(onnx::GraphProto& graph) {
  std::set<std::string> needed;
  for (const onnx::ValueInfoProto& output : graph.output()) needed.insert(output.name());
  const auto is_needed = [&](const std::string& name) {
    return !name.empty() && needed.contains(name);
  };
  for (int position = graph.node_size(); position-- > 0;) {
    onnx::NodeProto& own = *graph.mutable_node(position);
    if (std::ranges::none_of(own.output(), is_needed)) {
      graph.mutable_node()->DeleteSubrange(position, 1);
      continue;
    }
    for (onnx::AttributeProto& attr : *own.mutable_attribute()) {
      if (attr.has_g()) prune(*attr.mutable_g());
    }
    for (std::string& name : reads_of(own)) needed.insert(std::move(name));
  }
  for (int position = graph.initializer_size(); position-- > 0;) {
    if (!is_needed(graph.initializer(position).name()))
      graph.mutable_initializer()->DeleteSubrange(position, 1);
  }
}

}  // namespace tgauge::proto
