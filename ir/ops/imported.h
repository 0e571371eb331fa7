#pragma once

#include "ir/ops/op.h"

namespace tgauge {

[[deprecated("use Op::Unspecified")]] inline constexpr Op kUnspecifiedOp = Op::Unspecified;

/// The attributes with which today's ConvTranspose does what a ConvTranspose-1 does.
Attrs modern_transposed_attrs(const Operation& first_conv_transpose);

}  // namespace tgauge
