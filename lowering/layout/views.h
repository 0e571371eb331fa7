#pragma once

#include "lowering/faults.h"
#include "lowering/loops/program.h"

/// Ops that only change strides and offsets. None takes an empty buffer.
namespace tgauge::loops {

/// A Transpose, a Slice or an Expand.
bool is_view(const Operation& op);
Buffer viewed(const Buffer& source, const Call& call, const TensorType& result, Fault fault);

/// Nothing, if no strides give the source's elements that shape.
std::optional<Buffer> reshaped(const Buffer& source, const Shape& shape, Fault fault);

}  // namespace tgauge::loops
