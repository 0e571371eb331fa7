#pragma once

#include "ir/ops/op.h"

namespace tgauge {

/// The attributes with which today's ConvTranspose does what a ConvTranspose-1 does.
Attrs modern_transposed_attrs(const Operation& first_conv_transpose);

}  // namespace tgauge
