#pragma once

#include <string_view>
#include <vector>

#include "corpus/finding.h"

/// The order in which a maintainer would fix findings. Every report lists them in it.
namespace tgauge {

/// The most urgent comes first.
enum class Priority : uint8_t { WrongResult, NoAnswer, SpecialValues, Debatable };

/// "wrong-result", "no-answer", "special-values" or "debatable".
std::string_view to_string(Priority priority);
Priority priority_of(const Finding& finding);

/// Returns the findings' positions, the most urgent first.
std::vector<size_t> ranking(const std::vector<Finding>& findings);

}  // namespace tgauge
