#include "ir/onnx/importer/folds.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/onnx/importer/range.h"
#include "ir/onnx/importer/signal_tables.h"

namespace tgauge::importer {
namespace {

const std::string& result_name(const ModelNode& node) {
  node.expect_results(1);
  return node.naming.results.front();
}

Tensor known_scalar(const ModelNode& node, size_t position, Draft& draft) {
  const ValueId id = node.operand(position);
  require(draft.type(id).size() == 1, "operand {} must be a scalar, not {}", position,
          to_string(draft.type(id)));
  return draft.known(id);
}

ValueId repeated(const Tensor& element, const Shape& shape, const std::string& name, Draft& draft) {
  return draft.constant(
      {element.dtype(), shape}, [element, shape] { return Tensor::repeating(element, shape); },
      name);
}

Tensor constant_in_attribute(ModelNode& node) {
  const auto [name, value] = *node.attrs.begin();
  const auto* ints = std::get_if<Ints>(&value);
  const auto* reals = std::get_if<Reals>(&value);
  if (const auto real = node.take_real("value_float")) return Tensor::scalar(DType::F32, *real);
  if (const auto whole = node.take_int("value_int"))
    return Tensor::from_ints({*whole}).reshaped({});
  node.attrs.clear();
  if (name == "value_ints" && ints != nullptr) return Tensor::from_ints(*ints);
  if (name == "value_floats" && reals != nullptr) {
    return Tensor::from_reals({DType::F32, {std::ssize(*reals)}}, *reals);
  }
  require(name != "value" && name != "value_ints" && name != "value_floats",
          "the attribute \"{}\" is of the wrong kind", name);
  node.refuse(name);
}

ValueIds fold_constant(ModelNode& node, Draft& draft) {
  node.expect_operands(0, 0);
  require(node.attrs.size() + (node.value != nullptr ? 1 : 0) == 1,
          "it needs just one attribute, which holds its value");
  if (node.value != nullptr) return {draft.constant(*node.value, result_name(node))};
  return {draft.constant(constant_in_attribute(node), result_name(node))};
}

ValueIds fold_constant_of_shape(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  const TensorType type = draft.type(node.operand(0));
  require(kSigned.contains(type.dtype) && type.rank() <= 1,
          "its operand must be a list of i64, not {}", to_string(type));
  const Tensor dims = draft.known(node.operand(0));
  Shape shape(dims.size());
  for (int64_t i = 0; i < dims.size(); ++i) shape[i] = static_cast<int64_t>(dims.integer(i));
  const Tensor element = node.value != nullptr ? draft.known(draft.constant(*node.value, "value"))
                                               : Tensor::scalar(DType::F32, 0);
  require(element.size() == 1, "the attribute \"value\" must hold one element");
  return {repeated(element, shape, result_name(node), draft)};
}

ValueIds fold_shape(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  const TensorType type = draft.type(node.operand(0));
  const auto bound = [&](std::string_view name, int64_t fallback) {
    const int64_t axis = node.take_int(name).value_or(fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + type.rank() : axis, 0, type.rank());
  };
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(start, bound("end", type.rank()));
  const Ints dims(type.shape.begin() + start, type.shape.begin() + end);
  return {draft.constant(Tensor::from_ints(dims), result_name(node))};
}

ValueIds fold_size(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  const Tensor size = Tensor::from_ints({draft.type(node.operand(0)).size()});
  return {draft.constant(size.reshaped({}), result_name(node))};
}

ValueIds fold_range(ModelNode& node, Draft& draft) {
  node.expect_operands(3, 3);
  const Tensor start = known_scalar(node, 0, draft);
  const Tensor limit = known_scalar(node, 1, draft);
  const Tensor delta = known_scalar(node, 2, draft);
  const DType dtype = start.dtype();
  require(dtype != DType::Bool && limit.dtype() == dtype && delta.dtype() == dtype,
          "its operands must be numbers of one dtype; Cast them");
  const int64_t stash = node.take_int("stash_type").value_or(onnx_code(DType::F32));
  const DType working = kHalves.contains(dtype) ? dtype_from_onnx(stash) : dtype;
  if (is_float(dtype) && !(kFloats - kHalves).contains(working)) node.refuse("stash_type");
  return {add_range(start, limit, delta, working, result_name(node), draft)};
}

/// From opset 12 on it is all ones. Before that, ONNX doesn't say what it holds at inference.
ValueId dropout_mask(const ModelNode& node, Draft& draft) {
  const TensorType type = draft.type(node.operand(0));
  const Tensor kept = Tensor::scalar(node.opset < 10 ? type.dtype : DType::Bool, 1);
  const std::string& name = node.naming.results[1];
  if (node.opset >= 12) return repeated(kept, type.shape, name, draft);
  const Operation open(Op::Unspecified, {{"of", "Dropout"}});
  return draft.add(open, {repeated(kept, type.shape, "", draft)}, {{name}}).front();
}

ValueIds fold_dropout(ModelNode& node, Draft& draft) {
  node.expect_operands(1, node.opset < 12 ? 1 : 3);
  node.expect_results(2);
  node.take("seed");
  double ratio = node.take_real("ratio").value_or(0.5);
  bool training = node.opset < 7 && node.take_int("is_test").value_or(0) == 0;
  if (node.operands.size() == 3) training = known_scalar(node, 2, draft).real(0) != 0;
  if (training && node.operands.size() == 3 && node.operands[1] != kOmitted) {
    ratio = known_scalar(node, 1, draft).real(0);
  }
  if (training && ratio != 0) unsupported("Dropout in training mode is not supported");

  ValueIds results{node.operand(0)};
  if (node.naming.results.size() == 2) results.push_back(dropout_mask(node, draft));
  return results;
}

}  // namespace

Fold find_fold(std::string_view op) {
  static const std::map<std::string_view, Fold> folds = {
      {"Constant", fold_constant},     {"ConstantOfShape", fold_constant_of_shape},
      {"Shape", fold_shape},           {"Size", fold_size},
      {"Range", fold_range},           {"Dropout", fold_dropout},
      {"HannWindow", fold_window},     {"HammingWindow", fold_window},
      {"BlackmanWindow", fold_window}, {"MelWeightMatrix", fold_mel_weights},
  };
  const auto found = folds.find(op);
  return found == folds.end() ? nullptr : found->second;
}

}  // namespace tgauge::importer
