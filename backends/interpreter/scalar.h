#pragma once

#include <cstdint>

#include "lowering/loops/expr.h"

namespace tgauge::loops {

/// A value of a dtype that is known from elsewhere. An integer is extended as its dtype's sign
/// says, and a float is held exactly.
union Scalar {
  int64_t integer;
  double real;
};

/// For any opcode but `Cast` and `Select`. `dtype` is the operands', and a unary opcode ignores
/// `b`. Where a processor would trap, this throws `RunError`.
Scalar evaluate(Opcode opcode, DType dtype, Scalar a, Scalar b);

Scalar convert(Scalar x, DType from, DType to);

}  // namespace tgauge::loops
