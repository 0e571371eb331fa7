#pragma once

#include <string_view>
#include <vector>

#include "ir/case/case.h"
#include "ir/graph/wire.h"

namespace tgauge::testing {

inline Tensor tensor(DType dtype, Shape shape, const std::vector<double>& values) {
  return Tensor::from_reals({dtype, std::move(shape)}, values);
}

inline Tensor vector_of(DType dtype, const std::vector<double>& values) {
  return tensor(dtype, {std::ssize(values)}, values);
}

inline Tensor f32(const std::vector<double>& values) { return vector_of(DType::F32, values); }
inline Tensor i32(const std::vector<double>& values) { return vector_of(DType::I32, values); }

/// One node, with every operand an input and every result an output.
inline Graph single_op(std::string_view op, const std::vector<Tensor>& operands, Attrs attrs = {}) {
  Builder builder;
  ValueIds ids;
  for (const Tensor& operand : operands) ids.push_back(builder.input(operand));
  ValueIds results = builder.add(Operation(op_named(op), std::move(attrs)), ids);
  return std::move(builder).finish(std::move(results));
}

/// The graph of a formula, which is given a wire for each input and returns the output.
template <class Formula>
Graph graph_of(const std::vector<Tensor>& inputs, const Formula& formula) {
  Builder builder;
  Wires wires;
  for (const Tensor& input : inputs) wires.emplace_back(builder, builder.input(input));
  const Wire output = formula(wires);
  return std::move(builder).finish({output.id()});
}

}  // namespace tgauge::testing
