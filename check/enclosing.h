#pragma once

#include "reference/reference.h"

/// What the reference spends on a case that may be a whole model.
namespace tgauge {

/// The enclosures that are worth having. An output of a large graph that is too deep for them may
/// be anything. Throws `Undefined`.
Expectations useful_expectations(const Graph& graph, const Contract& contract);

/// Rejects a large graph that would take more than `bytes` to check, and says how much it needs.
void require_memory_for(const Graph& graph, int64_t bytes);

}  // namespace tgauge
