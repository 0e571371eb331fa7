#pragma once

#include "reference/kernels/kernels.h"

/// The composites that a compiler may compute in ways that their expansions don't cover.
namespace tgauge::reference {

/// Whether a composite's own rule stands in for reassociation inside it.
bool has_fixed_form(const OpDef& op);

/// Widens the result that came from the expansion.
template <class Real>
using CompositeRule = void (*)(const Task<Real>& task, Enclosed<Real>& result);

/// Null where the expansion says it all.
template <class Real>
CompositeRule<Real> composite_rule(const Operation& operation, const Contract& contract);

}  // namespace tgauge::reference
