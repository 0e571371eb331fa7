#pragma once

#include <algorithm>

#include "ir/ops/op.h"

namespace tgauge {

/// The ops that take the same operands as `op`, and that compilers often treat with the same code.
inline OpList siblings_of(Op op) {
  static const std::vector<OpList> groups = {
      {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Max, Op::Min},
      {Op::Less, Op::LessOrEqual, Op::Greater, Op::GreaterOrEqual, Op::Equal},
      {Op::And, Op::Or, Op::Xor},
      {Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor},
      {Op::Abs, Op::Neg, Op::Relu, Op::Sign},
      {Op::Floor, Op::Ceil, Op::Round},
      {Op::Tanh, Op::Erf, Op::Sigmoid, Op::Sqrt, Op::Exp},
      {Op::Elu, Op::Selu, Op::Celu, Op::LeakyRelu},
      {Op::ReduceSum, Op::ReduceMean, Op::ReduceProd, Op::ReduceMax, Op::ReduceMin, Op::ReduceL1,
       Op::ReduceL2, Op::ReduceSumSquare, Op::ReduceLogSum, Op::ReduceLogSumExp},
      {Op::ArgMax, Op::ArgMin},
      {Op::Softmax, Op::LogSoftmax},
      {Op::MaxPool, Op::AveragePool, Op::LpPool},
      {Op::GlobalMaxPool, Op::GlobalAveragePool}};
  for (OpList group : groups) {
    if (std::erase(group, op) > 0) return group;
  }
  return {};
}

/// With those of the attributes that the sibling has too.
inline Operation as_sibling(const Operation& op, Op sibling) {
  Attrs attrs = op.attrs();
  std::erase_if(attrs, [&](const auto& attr) { return !def_of(sibling).find_attr(attr.first); });
  return Operation(sibling, std::move(attrs));
}

}  // namespace tgauge
