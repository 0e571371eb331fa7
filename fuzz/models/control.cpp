#include <algorithm>

#include "fuzz/models/sketch.h"

namespace tgauge::models {
namespace {

constexpr const char* kDomain = "local";
constexpr int kFunctionsSince = 8;

using Declared = std::vector<std::pair<std::string, TensorType>>;

void set_subgraph(Sketch& sketch, onnx::NodeProto& node, const std::string& name, Block& body,
                  const Declared& inputs, const Declared& outputs) {
  onnx::AttributeProto& attr = *node.add_attribute();
  attr.set_name(name);
  attr.set_type(onnx::AttributeProto::GRAPH);
  onnx::GraphProto& graph = *attr.mutable_g();
  graph.set_name(sketch.fresh_name());
  graph.mutable_node()->Swap(&body.nodes);
  const auto declare = sketch.is_open ? proto::declare_open : proto::declare;
  for (const auto& [own, type] : inputs) declare(*graph.add_input(), own, type);
  for (const auto& [own, type] : outputs) declare(*graph.add_output(), own, type);
}

/// The site's value inside a subgraph: captured, or computed again from what its node captures.
std::string inside(Sketch& sketch, Block& body, const Site& site) {
  return site.maker.output_size() == 1 && sketch.choose.chance(0.6) ? body.add(site.maker)
                                                                    : site.name;
}

std::string combined(Sketch& sketch, Block& body, const std::string& a, const std::string& b) {
  return body.add(sketch.choose.one_of({"Add", "Sub", "Max", "Add"}), {a, b});
}

std::vector<Tensor> scalars(DType dtype, const Reals& values) {
  std::vector<Tensor> tensors;
  for (const double value : values) tensors.push_back(Tensor::scalar(dtype, value));
  return tensors;
}

std::string condition(Sketch& sketch, Block& block, const Site& site) {
  const size_t kind = sketch.choose.weighted({3, 2, 1});
  if (kind == 0) return sketch.setting(scalars(DType::Bool, {1, 0}));
  if (kind == 2)
    return block.add("Greater",
                     {block.add("Size", {site.name}), block.integer(site.type.size() - 1)});
  // A sum of integers could overflow unseen, since a trace keeps nothing of its conditions.
  const std::string measure = block.add(is_float(site.type.dtype) ? "ReduceSum" : "ReduceMax",
                                        {site.name}, {{"keepdims", 0}});
  return block.add("Greater", {measure, sketch.constant(Tensor::scalar(site.type.dtype, 0))});
}

/// Gives the node's result a name, and its other results too.
std::string with_results(Sketch& sketch, Block& block, onnx::NodeProto node, int count) {
  for (int i = 1; i < count; ++i) node.add_output(sketch.fresh_name());
  return block.add(std::move(node));
}

/// A function of one node, whose attributes come from the call. Gives that call.
onnx::NodeProto as_function(Sketch& sketch, onnx::NodeProto node) {
  onnx::ModelProto& model = sketch.model;
  if (model.functions().empty()) {
    model.set_ir_version(std::max<int64_t>(model.ir_version(), kFunctionsSince));
    model.add_opset_import()->set_domain(kDomain);
    model.mutable_opset_import()->rbegin()->set_version(1);
  }
  onnx::FunctionProto& function = *model.add_functions();
  function.set_name(sketch.fresh_name());
  function.set_domain(kDomain);
  *function.mutable_opset_import() = model.opset_import();
  onnx::NodeProto call =
      proto::node(function.name(), {}, {node.output().begin(), node.output().end()});
  call.set_domain(kDomain);
  for (const std::string& name : proto::reads_of(node)) {
    if (!name.empty() && std::ranges::count(call.input(), name) == 0) call.add_input(name);
  }
  for (onnx::AttributeProto& attr : *node.mutable_attribute()) {
    if (attr.has_g()) continue;
    onnx::AttributeProto reference;
    reference.set_name(attr.name());
    reference.set_type(attr.type());
    reference.set_ref_attr_name("own_" + attr.name());
    function.add_attribute(reference.ref_attr_name());
    attr.set_name(reference.ref_attr_name());
    *call.add_attribute() = std::exchange(attr, reference);
  }
  *function.mutable_input() = call.input();
  *function.mutable_output() = node.output();
  *function.add_node() = std::move(node);
  return call;
}

}  // namespace

std::string add_branch(Sketch& sketch, Block& block, const Site& site) {
  onnx::NodeProto node = proto::node("If", {condition(sketch, block, site)}, {""});
  std::array ops{"Identity", sketch.choose.one_of({"Neg", "Abs"})};
  sketch.choose.shuffle(ops);
  for (size_t side = 0; side < ops.size(); ++side) {
    Block body(sketch);
    const std::string result = body.add(ops[side], {inside(sketch, body, site)});
    set_subgraph(sketch, node, side == 0 ? "then_branch" : "else_branch", body, {},
                 {{result, site.type}});
  }
  return block.add(std::move(node));
}

std::string add_loop(Sketch& sketch, Block& block, const Site& site) {
  Choices& choose = sketch.choose;
  const TensorType flag{DType::Bool, {}};
  const bool collects = choose.chance(0.4);
  const bool swaps = choose.chance(0.3);
  // After no trips, only a declared shape tells what the collected values are like.
  const bool may_skip = !collects || !sketch.is_open;
  const bool stops_early = choose.chance(0.3);
  onnx::NodeProto node = proto::node(
      "Loop",
      {sketch.setting(scalars(DType::I64, may_skip ? Reals{2, 0, 1, 3} : Reals{2, 1, 3})), "",
       site.name},
      {""});
  if (stops_early || choose.chance(0.5))
    node.set_input(1, sketch.setting(scalars(DType::Bool, may_skip ? Reals{1, 1, 0} : Reals{1})));

  Block body(sketch);
  Declared inputs{{sketch.fresh_name(), {DType::I64, {}}},
                  {sketch.fresh_name(), flag},
                  {sketch.fresh_name(), site.type}};
  const std::string trip = inputs[0].first;
  const std::string state = inputs[2].first;
  std::string next = combined(sketch, body, state, inside(sketch, body, site));
  if (choose.chance(0.5))
    next = body.add("Add", {next, body.add("Cast", {trip}, {{"to", onnx_code(site.type.dtype)}})});
  Declared outputs{{stops_early ? body.add("Less", {trip, body.integer(choose.below(2))})
                                : body.add("Identity", {inputs[1].first}),
                    flag}};
  if (swaps) {
    node.add_input(block.add("Neg", {site.name}));
    inputs.emplace_back(sketch.fresh_name(), site.type);
    outputs.emplace_back(body.add("Identity", {inputs.back().first}), site.type);
  }
  outputs.emplace_back(next, site.type);
  if (collects)
    outputs.emplace_back(body.add("Identity", {choose.chance(0.5) ? next : state}), site.type);
  set_subgraph(sketch, node, "body", body, inputs, outputs);
  std::string result =
      with_results(sketch, block, std::move(node), static_cast<int>(outputs.size()) - 1);
  if (collects) {
    TensorType stack = site.type;
    stack.shape.insert(stack.shape.begin(), 1);
    proto::declare_open(*sketch.graph().add_output(), *block.nodes.rbegin()->output().rbegin(),
                        stack);
  }
  return result;
}

std::string add_scan(Sketch& sketch, Block& block, const Site& site) {
  if (site.type.rank() == 0) return site.name;
  Choices& choose = sketch.choose;
  const int64_t axis = choose.below(site.type.rank());
  TensorType slice = site.type;
  slice.shape.erase(slice.shape.begin() + axis);
  const std::string start = block.add("Gather", {site.name, block.integer(0)}, {{"axis", axis}});
  onnx::NodeProto node = proto::node("Scan", {start, site.name}, {""},
                                     {{"num_scan_inputs", 1},
                                      {"scan_input_axes", Ints{axis}},
                                      {"scan_output_axes", Ints{axis}},
                                      {"scan_input_directions", Ints{choose.below(2)}},
                                      {"scan_output_directions", Ints{choose.below(2)}}});
  Block body(sketch);
  const Declared inputs{{sketch.fresh_name(), slice}, {sketch.fresh_name(), slice}};
  const std::string next = combined(sketch, body, inputs[0].first, inputs[1].first);
  const std::string shown = body.add("Identity", {next});
  set_subgraph(sketch, node, "body", body, inputs, {{next, slice}, {shown, slice}});
  with_results(sketch, block, std::move(node), 2);
  return block.add("Identity", {block.nodes.rbegin()->output(1)});
}

std::string add_function(Sketch& sketch, Block& block, const Site& site) {
  if (site.maker.output_size() == 1 && (site.type.dtype != DType::F32 || sketch.choose.chance(0.6)))
    return block.add(as_function(sketch, site.maker));
  if (site.type.dtype != DType::F32) return site.name;
  // Two calls of one function, with different attributes.
  onnx::NodeProto call = as_function(
      sketch, proto::node("LeakyRelu", {site.name}, {sketch.fresh_name()}, {{"alpha", 0.5}}));
  const std::string once = block.add(call);
  call.set_input(0, once);
  call.mutable_attribute(0)->set_f(3);
  return block.add(std::move(call));
}

}  // namespace tgauge::models
