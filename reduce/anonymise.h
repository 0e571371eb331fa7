#pragma once

#include "reduce/reducer.h"

namespace tgauge {

/// The case without its names, its metadata and its origin, and with drawn numbers for its inputs
/// and weights. Tensors that hold one number, and constant indices, are part of the program and
/// stay. It tries several draws, and gives nothing if `test` accepts none.
std::optional<Case> anonymised(const Case& subject, const Contract& contract,
                               const std::function<bool(const Case&)>& test);

}  // namespace tgauge
