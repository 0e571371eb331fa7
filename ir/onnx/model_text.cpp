#include "ir/onnx/model_text.h"

#include <fmt/format.h>

#include "ir/case/torch_program.h"
#include "ir/graph/printer.h"
#include "ir/onnx/importer/functions.h"
#include "ir/onnx/importer/item.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge {
namespace {

std::string tensor_text(const Tensor& tensor) {
  constexpr int64_t kMostShown = 8;
  proto::Strings elements;
  for (int64_t i = 0; i < std::min(tensor.size(), kMostShown); ++i)
    elements.push_back(tensor.text(i));
  if (tensor.size() > kMostShown) elements.emplace_back("...");
  return fmt::format("{} {{{}}}", to_string(tensor.type()), join(elements));
}

std::string declared_text(const onnx::ValueInfoProto& value) {
  const onnx::TypeProto::Tensor& tensor = value.type().tensor_type();
  if (!tensor.has_shape() || tensor.elem_type() == 0) return value.name();
  proto::Strings dims;
  for (const auto& dim : tensor.shape().dim()) {
    const std::string open = dim.dim_param().empty() ? "?" : dim.dim_param();
    dims.push_back(dim.has_dim_value() ? std::to_string(dim.dim_value()) : open);
  }
  return fmt::format("{}: {}[{}]", value.name(), to_string(dtype_from_onnx(tensor.elem_type())),
                     join(dims, ","));
}

std::string attribute_text(const onnx::AttributeProto& attr) {
  if (!attr.ref_attr_name().empty()) return "@" + attr.ref_attr_name();
  if (attr.has_t()) return tensor_text(proto::decode(attr.t(), {}));
  if (attr.has_i()) return std::to_string(attr.i());
  if (attr.has_f()) return fmt::format("{}", attr.f());
  if (attr.has_s()) return attr.s();
  return fmt::format("[{}{}{}]", fmt::join(attr.ints(), ", "), fmt::join(attr.floats(), ", "),
                     fmt::join(attr.strings(), ", "));
}

class Writer {
 public:
  void line(const std::string& own) { text += margin_ + printable(own) + "\n"; }

  void write(const onnx::GraphProto& graph) {
    for (const onnx::ValueInfoProto& input : graph.input()) line("input " + declared_text(input));
    for (const onnx::TensorProto& tensor : graph.initializer())
      line(fmt::format("constant {}: {}", tensor.name(), tensor_text(proto::decode(tensor, {}))));
    write(graph.node());
    for (const onnx::ValueInfoProto& output : graph.output())
      line("output " + declared_text(output));
  }

  void write(const onnx::FunctionProto& function) {
    line(fmt::format("function {}({}) -> {}:", function.name(), fmt::join(function.input(), ", "),
                     fmt::join(function.output(), ", ")));
    indented(function.node());
  }

  void write(const proto::Nodes& nodes) {
    for (const onnx::NodeProto& node : nodes) {
      proto::Strings arguments(node.input().begin(), node.input().end());
      for (const onnx::AttributeProto& attr : node.attribute()) {
        if (!attr.has_g()) arguments.push_back(attr.name() + "=" + attribute_text(attr));
      }
      line(fmt::format("{} = {}({})", fmt::join(node.output(), ", "), node.op_type(),
                       join(arguments)));
      for (const onnx::AttributeProto& attr : node.attribute()) {
        if (!attr.has_g()) continue;
        line(attr.name() + ":");
        indented(attr.g());
      }
    }
  }

  std::string text;

 private:
  template <class Part>
  void indented(const Part& part) {
    margin_ += "  ";
    write(part);
    margin_.resize(margin_.size() - 2);
  }

  std::string margin_;
};

int64_t open_dims_of(const onnx::ModelProto& model) {
  int64_t count = 0;
  for (const onnx::ValueInfoProto& input : model.graph().input()) {
    for (const auto& dim : input.type().tensor_type().shape().dim())
      count += dim.has_dim_value() ? 0 : 1;
  }
  return count;
}

}  // namespace

int64_t node_count(const Case& test_case) {
  if (test_case.torch != nullptr) return test_case.torch->op_count;
  return test_case.is_traced ? size_of_model(*test_case.onnx_source).nodes
                             : std::ssize(test_case.graph.nodes());
}

std::string program_text(const Case& test_case) {
  if (test_case.torch != nullptr) return test_case.torch->source;
  if (!test_case.is_traced) return to_string(test_case.graph);
  const onnx::ModelProto model = proto::parsed_model(*test_case.onnx_source);
  Writer writer;
  for (const onnx::FunctionProto& function : model.functions()) writer.write(function);
  writer.write(model.graph());
  for (size_t number = 0; const Run& run : test_case.runs_so_far()) {
    proto::Strings inputs;
    for (const Tensor& input : run.inputs) inputs.push_back(tensor_text(input));
    writer.line(fmt::format("run {}: {}", number++, join(inputs)));
  }
  return writer.text;
}

std::set<std::string> model_ops(const Case& traced) {
  const onnx::ModelProto model = proto::parsed_model(*traced.onnx_source);
  std::set<std::string> ops;
  proto::each_node(model, [&](const onnx::NodeProto& node) {
    if (importer::called_function(model, node) == nullptr) ops.insert(node.op_type());
  });
  for (const char* idle : {"Constant", "Identity"}) {
    if (ops.size() > 1) ops.erase(idle);
  }
  return ops;
}

std::set<std::string> dynamic_traits(const Case& traced) {
  const onnx::ModelProto model = proto::parsed_model(*traced.onnx_source);
  std::set<std::string> traits;
  proto::each_node(model, [&](const onnx::NodeProto& node) {
    if (importer::find_control_flow(node.op_type()) != nullptr) traits.emplace("control flow");
    if (importer::find_sequence_op(node.op_type()) != nullptr) traits.emplace("sequences");
    if (importer::called_function(model, node) != nullptr) traits.emplace("functions");
  });
  if (open_dims_of(model) > 0) traits.emplace("symbolic dims");
  if (!traced.earlier_runs.empty()) traits.emplace("several runs");
  if (traits.empty()) traits.emplace("shape arithmetic");
  return traits;
}

ModelSize size_of_model(const std::string& model) {
  const onnx::ModelProto own = proto::parsed_model(model);
  ModelSize size{.open_dims = open_dims_of(own)};
  proto::each_node(own, [&](const onnx::NodeProto& node) {
    ++size.nodes;
    size.operands += node.op_type() == "Identity" ? 0 : node.input_size();
  });
  return size;
}

}  // namespace tgauge
