#include "fuzz/models/sketch.h"

#include "ir/onnx/export.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge::models {

Sketch::Sketch(const Case& plain, Choices& choices) : choose(choices) {
  proto::parse(model_bytes(plain), model);
  for (const Tensor& data : plain.graph.input_data())
    inputs.push_back({data, {}, Ints(data.shape().size(), -1)});
  const std::vector<std::string> names = value_names(plain.graph);
  for (const Node& node : plain.graph.nodes()) {
    if (node.results.size() == 1)
      types[names[index_of(node.results[0])]] = plain.graph.type(node.results[0]);
  }
}

std::string Sketch::constant(const Tensor& value) {
  std::string name = fresh_name();
  *graph().add_initializer() = proto::encode(value, name);
  return name;
}

void Sketch::add_input(const std::string& name, Input input) {
  proto::declare(*graph().add_input(), name, input.data.type());
  input.labels.assign(input.data.shape().size(), -1);
  inputs.push_back(std::move(input));
}

std::string Sketch::setting(const std::vector<Tensor>& values) {
  const Tensor first = choose.one_of(values);
  if (choose.chance(0.3)) return constant(first);
  std::string name = fresh_name();
  add_input(name, {first, values});
  return name;
}

std::string Block::add(std::string_view op, const proto::Strings& inputs, const Attrs& attrs) {
  return add(proto::node(op, inputs, {""}, attrs));
}

std::string Block::add(onnx::NodeProto node) {
  std::string name = sketch_.fresh_name();
  node.set_output(0, name);
  nodes.Add(std::move(node));
  return name;
}

}  // namespace tgauge::models
