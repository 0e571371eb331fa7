#include "corpus/doubts.h"

#include <fmt/format.h>

#include <cmath>

#include "ir/base/text.h"

namespace tgauge {
namespace {

/// A working baseline may lack much of what the target has, but hardly nine cases in ten.
constexpr int64_t kBaselineAnswersOneIn = 10;

std::vector<std::string> doubts_about(const TargetSummary& target, double min_decided) {
  const Tally& tally = target.tally;
  std::vector<std::string> doubts;
  if (tally.cases == 0) {
    doubts.emplace_back("no case ran");
  } else if (tally.count(Verdict::Pass) == 0) {
    doubts.push_back(fmt::format("no case passed, of {} that ran", tally.cases));
  } else if (tally.compared_share() < min_decided) {
    doubts.push_back(
        fmt::format("only {}% of the work was judged", std::floor(100 * tally.compared_share())));
  }
  if (tally.baseline_answered * kBaselineAnswersOneIn < tally.baseline_asked) {
    doubts.push_back(fmt::format("the baseline answered {} of the {} that needed it ({})",
                                 tally.baseline_answered, counted(tally.baseline_asked, "case"),
                                 tally.baseline_failure));
  }
  if (!target.shortcomings.gone.empty()) {
    doubts.push_back(fmt::format(
        "the target has lost or lacks {}; if that is intended, narrow --ops or --dtypes",
        join(target.shortcomings.gone)));
  }
  return doubts;
}

}  // namespace

std::vector<std::string> doubts_about(const std::vector<TargetSummary>& targets,
                                      double min_decided) {
  std::vector<std::string> all;
  for (const TargetSummary& target : targets) {
    const std::string place = targets.size() > 1 ? "on " + target.setup.target + ", " : "";
    for (const std::string& doubt : doubts_about(target, min_decided)) all.push_back(place + doubt);
  }
  return all;
}

}  // namespace tgauge
