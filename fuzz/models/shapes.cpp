#include <algorithm>

#include "fuzz/models/sketch.h"
#include "ir/onnx/proto/tensors.h"

namespace tgauge::models {
namespace {

/// A bias or a weight must follow the dim too, and only an input can.
void free_constants(Sketch& sketch, int64_t length) {
  // A fused op's weights are never of an open size.
  if (std::ranges::count(sketch.model.opset_import(), "com.microsoft",
                         &onnx::OperatorSetIdProto::domain) > 0)
    return;
  auto& stored = *sketch.graph().mutable_initializer();
  for (int i = stored.size(); i-- > 0;) {
    if (stored[i].data_type() == onnx_code(DType::I64) ||
        is_narrow(dtype_from_onnx(stored[i].data_type())) ||
        std::ranges::count(stored[i].dims(), length) == 0)
      continue;
    sketch.add_input(stored[i].name(), {proto::decode(stored[i], {})});
    stored.DeleteSubrange(i, 1);
  }
}

}  // namespace

std::string add_shape_arithmetic(Sketch& sketch, Block& block, const Site& site) {
  if (site.type.rank() == 0) return site.name;
  Choices& choose = sketch.choose;
  const std::string shape = block.add("Shape", {site.name});
  const Attrs to_own{{"to", onnx_code(site.type.dtype)}};
  const size_t kind = choose.weighted({2, 2, 1});
  if (kind == 0) {
    const std::string rows =
        block.add("Gather", {shape, block.integers({choose.below(site.type.rank())})});
    const std::string matrix = block.add(
        "Reshape", {site.name, block.add("Concat", {rows, block.integers({-1})}, {{"axis", 0}})});
    return block.add("Reshape", {block.add("Transpose", {matrix}), shape});
  }
  const std::string last = block.add("Gather", {shape, block.integer(-1)});
  const std::string numbers = kind == 1
                                  ? block.add("Range", {block.integer(0), last, block.integer(1)})
                                  : block.add("Expand", {last, shape});
  return block.add("Add", {site.name, block.add("Cast", {numbers}, to_own)});
}

std::string add_computed_length(Sketch& sketch, Block& block, const Site& site) {
  const std::string flat = block.add("Reshape", {site.name, block.integers({-1})});
  const std::string is_positive =
      block.add("Greater", {flat, sketch.constant(Tensor::scalar(site.type.dtype, 0))});
  const std::string count =
      block.add("ReduceSum", {block.add("Cast", {is_positive}, {{"to", onnx_code(DType::I64)}})});
  const size_t kind = sketch.choose.weighted({1, 1, 1});
  std::string chosen;
  if (kind == 0) {
    chosen = block.add("Slice", {flat, block.integers({0}), count});
  } else if (kind == 1) {
    chosen = block.add("Compress", {flat, is_positive});
  } else {
    chosen = block.add(
        "Gather",
        {flat, block.add("Reshape", {block.add("NonZero", {is_positive}), block.integers({-1})})});
  }
  proto::declare_open(*sketch.graph().add_output(), chosen, {site.type.dtype, {1}});
  return site.name;
}

std::string add_sequence(Sketch& sketch, Block& block, const Site& site) {
  if (site.type.rank() == 0) return site.name;
  Choices& choose = sketch.choose;
  const int64_t axis = choose.below(site.type.rank());
  const int64_t keeps_dims = choose.below(2);
  const std::string parts =
      block.add("SplitToSequence", {site.name}, {{"axis", axis}, {"keepdims", keeps_dims}});
  const std::string place = block.integer(-choose.below(2));
  const std::string moved = block.add("SequenceAt", {parts, place});
  proto::Strings operands{block.add("SequenceErase", {parts, place}), moved};
  if (choose.chance(0.5)) operands.push_back(block.integer(0));
  return block.add("ConcatFromSequence", {block.add("SequenceInsert", operands)},
                   {{"axis", axis}, {"new_axis", 1 - keeps_dims}});
}

Ints label_dims(Sketch& sketch) {
  constexpr int64_t kLongestLabelled = 256;
  Choices& choose = sketch.choose;
  Ints lengths;
  for (const Sketch::Input& input : sketch.inputs) {
    for (const int64_t length : input.data.shape()) {
      // At other sizes, a long axis could be broadcast against itself.
      if (length > 1 && length <= kLongestLabelled && std::ranges::count(lengths, length) == 0)
        lengths.push_back(length);
    }
  }
  choose.shuffle(lengths);
  lengths.resize(std::min<size_t>(lengths.size(), choose.between(1, 2)));
  Ints sizes;
  for (const int64_t length : lengths) {
    if (choose.chance(0.7)) free_constants(sketch, length);
    // Two labels that are equal at first, told apart by the axis from the back.
    const int64_t labels = choose.chance(0.4) ? 2 : 1;
    for (int i = 0; i < std::ssize(sketch.inputs); ++i) {
      Sketch::Input& input = sketch.inputs[i];
      auto& dims = *sketch.graph()
                        .mutable_input(i)
                        ->mutable_type()
                        ->mutable_tensor_type()
                        ->mutable_shape()
                        ->mutable_dim();
      for (int axis = 0; axis < dims.size(); ++axis) {
        if (input.data.shape()[axis] != length) continue;
        input.labels[axis] = std::ssize(sizes) + ((dims.size() - axis) % labels);
        dims[axis].set_dim_param(std::string{static_cast<char>('M' + input.labels[axis])});
      }
    }
    sizes.resize(sizes.size() + labels, length);
  }
  for (onnx::ValueInfoProto& output : *sketch.graph().mutable_output()) {
    for (auto& dim : *output.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
      dim.Clear();
  }
  return sizes;
}

}  // namespace tgauge::models
