#pragma once

#include <optional>
#include <vector>

#include "ir/case/verdict.h"
#include "reference/reference.h"

namespace tgauge {

using Answer = std::vector<Tensor>;

/// The enclosures by which a single case is judged. They are the fast tier's, except in a small
/// graph with f64 values, where doubles have no bits to spare.
Expectations expectations_for(const Graph& graph, const Contract& contract);

/// Whether `expectations_for` gives the fast tier's.
bool is_judged_fast(const Graph& graph);
/// Enclosures that know nothing but the outputs' types.
Expectations unknown_outputs(const Graph& graph);

/// "y[0, 2]"
std::string element_name(const Graph& graph, size_t output, const Ints& index);
/// What is wrong with the number, the dtypes or the shapes of an answer's tensors.
std::optional<std::string> wrong_types(const Graph& graph, const Answer& answer);

/// Holds a target's answer against the enclosures: a pass, undecided, or a mismatch.
Outcome compare(const Graph& graph, const Expectations& expected, const Answer& answer);

/// The same mismatch as arbitrary precision has it. Throws `InternalError` if it isn't one there.
Outcome confirm(const Graph& graph, const Contract& contract, const Answer& answer,
                Outcome mismatch);

/// For an answer that the contract permits: the contract cut down to terms and forms that are
/// enough to permit it, none of which can be left out. Where there is a choice, the earlier stay.
Contract least_contract(const Graph& graph, Contract contract, const Answer& answer);

}  // namespace tgauge
