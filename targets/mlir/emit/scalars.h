#pragma once

#include "ir/ops/op.h"
#include "targets/mlir/emit/writer.h"

/// Arithmetic on single elements, in the arith and math dialects.
namespace tgauge::mlir {

/// A primitive that one operation spells, whatever its attributes.
Scalar apply(Writer& out, Op primitive, const Scalars& operands);
Scalar select(Writer& out, const Scalar& condition, const Scalar& yes, const Scalar& no);
Scalar convert(Writer& out, const Scalar& x, DType to);

/// Any elementwise primitive.
Scalar elementwise(Writer& out, const Operation& op, const Scalars& operands);

/// What a fold with Add, Mul, Min or Max starts from.
Tensor identity_of(Op combine, DType dtype);

}  // namespace tgauge::mlir
