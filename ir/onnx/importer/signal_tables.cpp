#include "ir/onnx/importer/signal_tables.h"

#include <array>
#include <cmath>
#include <numbers>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge::importer {
namespace {

double known_number(const ModelNode& node, size_t position, Draft& draft) {
  const Tensor given = draft.known(node.operand(position));
  require(given.size() == 1 && given.real(0) >= 0 && given.real(0) <= limits::kTensorElements,
          "operand {} must be one number from 0 to {}", position, limits::kTensorElements);
  return given.real(0);
}

/// The elements may be computed in f32, and so be off by `slack`.
ValueIds add_table(ModelNode& node, const Shape& shape, double slack,
                   const std::function<double(int64_t)>& element, Draft& draft) {
  node.expect_results(1);
  const DType dtype =
      dtype_from_onnx(node.take_int("output_datatype").value_or(onnx_code(DType::F32)));
  if (!kFloats.contains(dtype)) unsupported("a table of {} is not supported", to_string(dtype));
  ValueIds bounds;
  for (const double shift : {0.0, -slack, slack}) {
    const TensorType type{DType::F64, shape};
    bounds.push_back(draft.constant(
        type,
        [=] {
          Reals values(type.size());
          for (int64_t i = 0; i < type.size(); ++i) values[i] = element(i) + shift;
          return Tensor::from_reals(type, values);
        },
        ""));
  }
  const ValueId open = draft.add(Op::Unspecified, bounds, {{"of", "Algorithm"}});
  return draft.add(Operation(Op::Cast, {{"to", int64_t{onnx_code(dtype)}}}), {open}, node.naming);
}

}  // namespace

ValueIds fold_window(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  const double size = known_number(node, 0, draft);
  const double period = node.take_int("periodic").value_or(1) != 0 ? size : size - 1;
  if (size == 1 && period == 0) unsupported("a symmetric window of one element is not supported");
  std::array<double, 3> weights{0.5, 0.5, 0};
  if (node.op == "BlackmanWindow") weights = {0.42, 0.5, 0.08};
  if (node.op == "HammingWindow") {
    weights = {node.take_real("alpha").value_or(node.opset < 29 ? 25.0 / 46 : 0.54),
               node.take_real("beta").value_or(node.opset < 29 ? 21.0 / 46 : 0.46), 0};
  }
  const auto element = [=](int64_t i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    return weights[0] - (weights[1] * std::cos(angle)) + (weights[2] * std::cos(2 * angle));
  };
  // An angle of up to 4 pi takes three roundings.
  const double slack =
      24 * kF32Format.unit_roundoff * (std::abs(weights[0]) + std::abs(weights[1]));
  return add_table(node, {static_cast<int64_t>(size)}, slack, element, draft);
}

ValueIds fold_mel_weights(ModelNode& node, Draft& draft) {
  node.expect_operands(5, 5);
  const auto bands = static_cast<int64_t>(known_number(node, 0, draft));
  const double length = known_number(node, 1, draft);
  const double rate = known_number(node, 2, draft);
  require(rate > 0, "the sample rate must be positive");
  const double low = std::log1p(known_number(node, 3, draft) / 700);
  const double step =
      (std::log1p(known_number(node, 4, draft) / 700) - low) / static_cast<double>(bands + 2);
  const auto bin_of = [=](int64_t point) {
    return std::floor((length + 1) * 700 * std::expm1(low + (static_cast<double>(point) * step)) /
                      rate);
  };
  const auto element = [=](int64_t i) {
    const int64_t row = i / bands;
    const auto bin = static_cast<double>(row);
    const double peak = bin_of((i % bands) + 1);
    const double foot = bin_of((i % bands) + (bin < peak ? 0 : 2));
    if (bin == peak) return 1.0;
    return foot == peak ? 0 : std::max((bin - foot) / (peak - foot), 0.0);
  };
  return add_table(node, {static_cast<int64_t>(length / 2) + 1, bands}, 0, element, draft);
}

}  // namespace tgauge::importer
