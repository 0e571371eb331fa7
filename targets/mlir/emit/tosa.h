#pragma once

#include "ir/ops/geometry.h"
#include "targets/mlir/emit/writer.h"

/// TOSA's operations, for tensors that aren't empty. Movements that change nothing write nothing.
namespace tgauge::mlir {

/// `tosa.NAME`. `shapes` follow the first operand, as they do in every op that has them.
Ssa tosa(Writer& out, std::string_view name, const Ssas& operands, const TensorType& result,
         std::string_view attributes = "", const std::vector<Ints>& shapes = {});

/// "array<i64: 1, 2>"
std::string array(const Ints& values, std::string_view type = "i64");

/// The operand that only quantised tensors need.
Ssa zero_point(Writer& out, DType dtype);

Ssa reshape(Writer& out, const Ssa& x, const Shape& shape);
/// Adds leading dims of 1, since TOSA broadcasts only between equal ranks.
Ssa with_rank(Writer& out, const Ssa& x, int64_t rank);
Ssa expand(Writer& out, const Ssa& x, const Shape& shape);
Ssa transpose(Writer& out, const Ssa& x, const Ints& perm);
Ssa slice(Writer& out, const Ssa& x, const Ints& starts, const Shape& sizes);
/// Crops, then pads with the one element of `value`. Here `x` may be empty.
Ssa pad(Writer& out, const Ssa& x, const std::vector<PadAxis>& amounts, const Ssa& value);
/// Between floats, or from a signed integer.
Ssa cast(Writer& out, const Ssa& x, DType to);

}  // namespace tgauge::mlir
