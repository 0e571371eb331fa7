#include "ir/onnx/opaque_attributes.h"

#include "ir/base/error.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge {
namespace {

using Proto = onnx::AttributeProto;
using Strings = std::vector<std::string>;

OpaqueAttribute decoded(const Proto& attr) {
  const std::string& name = attr.name();
  switch (attr.type()) {
    case Proto::INT: return {name, Ints{attr.i()}};
    case Proto::FLOAT: return {name, Reals{attr.f()}};
    case Proto::STRING: return {name, Strings{attr.s()}};
    case Proto::INTS: return {name, Ints(attr.ints().begin(), attr.ints().end()), true};
    case Proto::FLOATS: return {name, Reals(attr.floats().begin(), attr.floats().end()), true};
    case Proto::STRINGS: return {name, Strings(attr.strings().begin(), attr.strings().end()), true};
    case Proto::TENSOR:
      if (!proto::is_external(attr.t())) return {name, proto::decode(attr.t(), {})};
      break;
    default: break;
  }
  unsupported("the attribute {} is a {} that can't be read", in_quotes(name),
              Proto::AttributeType_Name(attr.type()));
}

void encode(const OpaqueAttribute& attribute, Proto& attr) {
  const auto& [name, value, is_list] = attribute;
  attr.set_name(name);
  if (const auto* ints = std::get_if<Ints>(&value)) {
    attr.set_type(is_list ? Proto::INTS : Proto::INT);
    for (const int64_t entry : *ints) is_list ? attr.add_ints(entry) : attr.set_i(entry);
  } else if (const auto* reals = std::get_if<Reals>(&value)) {
    attr.set_type(is_list ? Proto::FLOATS : Proto::FLOAT);
    for (const double entry : *reals)
      is_list ? attr.add_floats(static_cast<float>(entry)) : attr.set_f(static_cast<float>(entry));
  } else if (const auto* strings = std::get_if<Strings>(&value)) {
    attr.set_type(is_list ? Proto::STRINGS : Proto::STRING);
    for (const std::string& entry : *strings) is_list ? attr.add_strings(entry) : attr.set_s(entry);
  } else {
    attr.set_type(Proto::TENSOR);
    *attr.mutable_t() = proto::encode(std::get<Tensor>(value), "");
  }
}

}  // namespace

std::vector<OpaqueAttribute> opaque_attributes(const Operation& opaque) {
  onnx::NodeProto node;
  proto::parse(from_hex(opaque.choice("attributes")), node);
  std::vector<OpaqueAttribute> attributes;
  for (const Proto& attr : node.attribute()) attributes.push_back(decoded(attr));
  return attributes;
}

Operation with_opaque_attributes(const Operation& opaque,
                                 const std::vector<OpaqueAttribute>& attributes) {
  onnx::NodeProto node;
  for (const OpaqueAttribute& attribute : attributes) encode(attribute, *node.add_attribute());
  Attrs attrs = opaque.attrs();
  attrs["attributes"] = to_hex(proto::serialised(node));
  return Operation(opaque.def(), std::move(attrs));
}

}  // namespace tgauge
