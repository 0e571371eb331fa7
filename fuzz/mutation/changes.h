#pragma once

#include "fuzz/mutation/site.h"

/// Small changes to one node. The op table says what an op has to change, and the builder refuses
/// what is illegal.
namespace tgauge::mutation {

/// Throws an `InputError` where it doesn't apply.
using Change = void (*)(Draft&, Site&);

/// Of an attribute, an operand or their order, the op, a constant's value, rank or constancy, what
/// lies between two nodes, or who else uses a value.
Change any_change(Choices& choose);

void change_attribute(Draft& draft, Site& site);
void change_constant(Draft& draft, Site& site);
void swap_operands(Draft& draft, Site& site);

}  // namespace tgauge::mutation
