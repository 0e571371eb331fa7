#pragma once

#include "check/comparison.h"

namespace tgauge {

/// Where two legal answers are far apart in an element that the enclosures leave undecided.
std::optional<std::string> divergence(const Graph& graph, const Expectations& expected,
                                      const Answer& answer, const Answer& baseline);

/// The node whose legal results spread the most beyond its operands', described for a report.
std::string amplifier_in(const Graph& graph, const Contract& contract);

}  // namespace tgauge
