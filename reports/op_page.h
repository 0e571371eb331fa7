#pragma once

#include <string>

#include "ir/base/dtype.h"

namespace tgauge {

/// "floats, i32, i64": whole kinds by their names.
std::string dtypes_text(DTypeSet dtypes);

/// docs/operators.md, from the op table.
std::string op_page();

}  // namespace tgauge
