#include "ir/onnx/importer/functions.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

// The numbers of fields that are newer than the oldest ONNX headers which we build with.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

template <class Message>
proto::Strings field_of(const Message& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(proto::serialised(message));
  proto::Strings values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED &&
        !field.length_delimited().empty())
      values.emplace_back(field.length_delimited());
  }
  return values;
}

/// A reference to an attribute that has no value leaves the attribute out.
void resolve_references(onnx::NodeProto& node, const onnx::NodeProto& values) {
  for (int i = node.attribute_size(); i-- > 0;) {
    onnx::AttributeProto& attr = *node.mutable_attribute(i);
    if (attr.ref_attr_name().empty()) continue;
    const std::string name = attr.name();
    if (const onnx::AttributeProto* value = proto::find_attribute(values, attr.ref_attr_name())) {
      attr = *value;
      attr.set_name(name);
    } else {
      node.mutable_attribute()->DeleteSubrange(i, 1);
    }
  }
}

}  // namespace

const onnx::FunctionProto* called_function(const onnx::ModelProto& model,
                                           const onnx::NodeProto& node) {
  const auto found =
      std::ranges::find_if(model.functions(), [&](const onnx::FunctionProto& function) {
        return function.name() == node.op_type() && function.domain() == node.domain() &&
               field_of(function, kFunctionOverload) == field_of(node, kNodeOverload);
      });
  return found == model.functions().end() ? nullptr : &*found;
}

onnx::GraphProto body_for(const onnx::FunctionProto& function, const onnx::NodeProto& call) {
  onnx::NodeProto values = call;
  for (const std::string& fallback : field_of(function, kFunctionDefaults))
    values.add_attribute()->ParseFromString(fallback);
  onnx::GraphProto body;
  for (const std::string& name : function.input()) body.add_input()->set_name(name);
  for (const std::string& name : function.output()) body.add_output()->set_name(name);
  *body.mutable_node() = function.node();
  proto::each_list(*body.mutable_node(), [&](proto::Nodes& nodes) {
    for (onnx::NodeProto& node : nodes) resolve_references(node, values);
  });
  return body;
}

}  // namespace tgauge::importer
