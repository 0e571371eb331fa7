#pragma once

#include "fuzz/generator/draft.h"

namespace tgauge::patterns {

/// Changes one thing about the nodes that made the values from `first_value` on.
void vary(Draft& draft, size_t first_value);

/// Adds those nodes again, or the first few of them, with the same weights or the same data. A
/// compiler that rewrites one of the two must leave the other as it is.
void add_sibling(Draft& draft, size_t first_value);

/// Adds a copy of the newest node that differs in an attribute or a constant, or not at all, which
/// a compiler must tell apart before it merges the two.
void add_twin(Draft& draft);

}  // namespace tgauge::patterns
