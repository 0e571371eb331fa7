#pragma once

#include "fuzz/generator/draft.h"

namespace tgauge::patterns {

/// Changes one thing about the nodes that made the values from `first_value` on: an attribute, an
/// operand or their order, an op, a constant's value, rank or constancy, a dtype on the way, or who
/// else uses a value.
void vary(Draft& draft, size_t first_value);

/// Adds a copy of the newest node that differs in an attribute or a constant, or not at all, which
/// a compiler must tell apart before it merges the two.
void add_twin(Draft& draft);

}  // namespace tgauge::patterns
