#pragma once

#include "fuzz/generator/draft.h"

namespace tgauge::mutation {

/// One node as it is about to be added, while it can still be changed.
struct Site {
  Operation op;
  Wires operands;
  size_t results = 1;
};

Site site_of(Draft& draft, const Node& node);
Wires add(Draft& draft, const Site& site);

/// What the op's rule makes of `x`, with all the attributes and operands that it draws.
Site drawn_site(Draft& draft, const OpDef& op, const Wire& x);
/// Keeps the op and its main operand, and draws the rest again.
void redraw(Draft& draft, Site& site);

}  // namespace tgauge::mutation
