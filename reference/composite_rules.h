#pragma once

#include "reference/kernels/kernels.h"

/// The composites that a compiler may compute in ways that their expansions don't cover.
namespace tgauge::reference {

/// The contract under which the op's expansion is enclosed.
Contract contract_inside(const OpDef& op, const Contract& contract);

/// Widens the result that came from the expansion.
template <class Real>
using CompositeRule = void (*)(const Task<Real>& task, Enclosed<Real>& result);

/// Null where the expansion says it all.
template <class Real>
CompositeRule<Real> composite_rule(const Operation& operation, const Contract& contract);

}  // namespace tgauge::reference
