#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/case/verdict.h"

/// What the rounding estimate has found, in the words that all reports use.
namespace tgauge {

/// For a failure with `Outcome::is_eager`.
inline constexpr std::string_view kEagerNote =
    "Eager PyTorch fails like this, so the fault is eager's or Tensorgauge's, and not a "
    "compiler's.";

/// "0.31", "250" or "over a billion".
std::string excess_text(double excess);
/// "3.2e-07"
std::string share_text(double share);
/// "rtol=2e-06, atol=1e-06"
std::string tolerance_text(const OutputEstimate& output);

using LabelledText = std::vector<std::pair<std::string_view, std::string>>;

/// For rounding: how large the spread is, what causes it, and a tolerance that suits it. For a
/// failure: how far out the answer is, and where that begins.
LabelledText estimate_rows(const Outcome& outcome);

}  // namespace tgauge
