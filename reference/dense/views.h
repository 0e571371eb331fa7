#pragma once

#include <optional>
#include <span>

#include "ir/ops/op.h"
#include "reference/dense/array.h"

namespace tgauge::reference {

/// Whether `moved` knows the node. It then only picks elements of its first operand, and touches no
/// others: a view, a Gather, or a Cast to a dtype that holds every value of the operand's.
bool only_moves(const Call& call);

/// The result of such a node. Throws `Undefined` for an index out of range.
Array moved(const Call& call, std::span<const Array> operands, const Shape& result);

/// Whether doubles hold all the elements, which only 64-bit integers can prevent.
bool fits_doubles(const Array& array, DType dtype);

/// An index counted from the front. Throws `Undefined` if it is out of range.
int64_t resolve_index(double index, int64_t length);

}  // namespace tgauge::reference
