#include "ir/onnx/importer/item.h"

#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {

int64_t Step::integer(std::string_view attr, int64_t fallback) const {
  const onnx::AttributeProto* given = proto::find_attribute(node, attr);
  return given != nullptr ? given->i() : fallback;
}

int64_t Step::whole_number(const Item& item) const {
  const TensorType type = draft.type(tensor_in(item));
  require(type.size() == 1 && !is_float(type.dtype), "it needs one integer or truth value, not {}",
          to_string(type));
  return static_cast<int64_t>(draft.followed(tensor_in(item)).integer(0));
}

Items Step::call(std::string_view attr, Items arguments) const {
  const onnx::AttributeProto* given = proto::find_attribute(node, attr);
  require(given != nullptr && given->has_g(), "it needs a graph as its attribute \"{}\"", attr);
  return at_place(attr, [&] { return read_subgraph(given->g(), std::move(arguments)); });
}

ValueId Step::stacked(const ValueIds& tensors, int64_t axis) const {
  ValueIds parts;
  for (const ValueId id : tensors)
    parts.push_back(draft.add(Op::Unsqueeze, {id}, {{"axes", Ints{axis}}}));
  return draft.add(Op::Concat, std::move(parts), {{"axis", axis}});
}

ValueId Step::slice(ValueId tensor, int64_t axis, int64_t position) const {
  const ValueId index = draft.constant(Tensor::from_ints({position}).reshaped({}));
  return draft.add(Op::Gather, {tensor, index}, {{"axis", axis}});
}

}  // namespace tgauge::importer
