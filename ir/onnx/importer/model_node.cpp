#include "ir/onnx/importer/model_node.h"

#include <utility>

#include "ir/base/error.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

using Proto = onnx::AttributeProto;

/// The first exporters left the kind out.
Proto::AttributeType kind_of(const Proto& attr) {
  if (attr.type() != Proto::UNDEFINED) return attr.type();
  if (attr.has_i()) return Proto::INT;
  if (attr.has_f()) return Proto::FLOAT;
  if (attr.has_s()) return Proto::STRING;
  if (attr.has_t()) return Proto::TENSOR;
  if (attr.ints_size() > 0) return Proto::INTS;
  return attr.floats_size() > 0 ? Proto::FLOATS : Proto::UNDEFINED;
}

std::optional<Attr> plain_value(const Proto& attr) {
  switch (kind_of(attr)) {
    case Proto::INT: return attr.i();
    case Proto::FLOAT: return double{attr.f()};
    case Proto::STRING: return attr.s();
    case Proto::INTS: return Ints(attr.ints().begin(), attr.ints().end());
    case Proto::FLOATS: return Reals(attr.floats().begin(), attr.floats().end());
    case Proto::STRINGS:
      if (attr.name() != "activations") return std::nullopt;
      return join(Names(attr.strings().begin(), attr.strings().end()), ",");
    default: return std::nullopt;
  }
}

template <class Kind>
std::optional<Kind> take_as(ModelNode& node, std::string_view name, std::string_view kind) {
  const std::optional<Attr> attr = node.take(name);
  if (!attr) return std::nullopt;
  require(std::holds_alternative<Kind>(*attr), "the attribute \"{}\" must be {}", name, kind);
  return std::get<Kind>(*attr);
}

}  // namespace

std::string name_of(const onnx::NodeProto& node) {
  return proto::is_default_domain(node.domain()) ? node.op_type()
                                                 : node.domain() + "." + node.op_type();
}

ModelNode::ModelNode(const onnx::NodeProto& node, ValueIds operand_ids, int model_opset)
    : op(name_of(node)),
      opset(model_opset),
      operands(std::move(operand_ids)),
      naming{{node.output().begin(), node.output().end()}, node.name()} {
  while (!operands.empty() && operands.back() == kOmitted) operands.pop_back();
  while (!naming.results.empty() && naming.results.back().empty()) naming.results.pop_back();
  require(!naming.results.empty(), "it names no output; remove the node");

  for (const Proto& attr : node.attribute()) {
    require(attr.ref_attr_name().empty(), "the attribute {} refers to a function's, outside any",
            in_quotes(attr.name()));
    if (attr.name() == "value" && kind_of(attr) == Proto::TENSOR && op.starts_with("Constant")) {
      value = &attr.t();
      continue;
    }
    std::optional<Attr> plain = plain_value(attr);
    if (!plain) refuse(attr.name());
    require(attrs.emplace(attr.name(), std::move(*plain)).second,
            "the attribute {} is given twice; remove one", in_quotes(attr.name()));
  }
}

ValueId ModelNode::operand(size_t position) const {
  require(position < operands.size() && operands[position] != kOmitted, "operand {} is missing",
          position);
  return operands[position];
}

ValueId ModelNode::take_operand(size_t position) {
  return position < operands.size() ? std::exchange(operands[position], kOmitted) : kOmitted;
}

std::optional<Attr> ModelNode::take(std::string_view name) {
  const auto found = attrs.find(name);
  if (found == attrs.end()) return std::nullopt;
  return std::move(attrs.extract(found).mapped());
}

std::optional<int64_t> ModelNode::take_int(std::string_view name) {
  return take_as<int64_t>(*this, name, "a whole number");
}

std::optional<double> ModelNode::take_real(std::string_view name) {
  return take_as<double>(*this, name, "a float");
}

void ModelNode::expect_operands(size_t least, size_t most) const {
  require(operands.size() <= most, "it takes at most {} in opset {}, not {}",
          counted(most, "operand"), opset, operands.size());
  for (size_t position = 0; position < least; ++position) operand(position);
}

void ModelNode::expect_results(size_t most) const {
  require(naming.results.size() <= most, "it has at most {}, not {}", counted(most, "output"),
          naming.results.size());
}

void ModelNode::refuse(std::string_view attr) const {
  unsupported("the attribute {} of {} is not supported", in_quotes(attr), op);
}

}  // namespace tgauge::importer
