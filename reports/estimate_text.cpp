#include "reports/estimate_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/case/case.h"
#include "ir/onnx/model_text.h"

namespace tgauge {
namespace {

constexpr size_t kMostSourcesShown = 4;

std::string part_text(const FailedPart& part) {
  if (part.test_case->torch != nullptr) {
    return fmt::format("cut down to {} of {}, with other values",
                       counted(node_count(*part.test_case), "op"), part.whole_nodes);
  }
  return fmt::format(
      "{} {} of {}, from node {} on, with {}", part.is_window ? "a window of" : "cut down to",
      counted(std::ssize(part.test_case->graph.nodes()), "node"), part.whole_nodes,
      part.first_position,
      part.has_other_values ? "values that make the fault plain" : "the reference's values");
}

std::string sources_text(const std::vector<LayerShare>& sources) {
  std::vector<std::string> shown;
  for (const auto& [layer, share] : sources) {
    if (shown.size() < kMostSourcesShown && share >= 0.005)
      shown.push_back(fmt::format("{:.0f}% from {}", 100 * share, layer));
  }
  return join(shown);
}

void add_rounding(LabelledText& rows, const Outcome& outcome) {
  const Estimate& estimate = *outcome.estimate;
  const OutputEstimate widest = std::ranges::max(estimate.outputs, {}, &OutputEstimate::spread);
  rows.emplace_back(
      "spread",
      fmt::format("legal answers differ from the exact {} by about {} of its size{}", widest.name,
                  share_text(widest.spread),
                  widest.has_jumps ? ", since a rounding can tip a step or a comparison" : ""));
  if (!outcome.amplifier.empty()) rows.emplace_back("amplifier", outcome.amplifier);
  if (!estimate.sources.empty()) rows.emplace_back("sources", sources_text(estimate.sources));
  if (outcome.verdict != Verdict::Pass) return;
  OutputEstimate loosest = widest;
  for (const OutputEstimate& output : estimate.outputs)
    loosest.atol = std::max(loosest.atol, output.atol);
  rows.emplace_back("tolerance", tolerance_text(loosest) + " would suit a test on these inputs");
}

}  // namespace

std::string excess_text(double excess) {
  if (excess > 1e9) return "over a billion";
  return excess < 100 ? fmt::format("{:.2g}", excess) : fmt::format("{:.0f}", excess);
}

std::string share_text(double share) { return fmt::format("{:.2g}", share); }

std::string tolerance_text(const OutputEstimate& output) {
  return fmt::format("rtol={:g}, atol={:g}", output.rtol, output.atol);
}

LabelledText estimate_rows(const Outcome& outcome) {
  LabelledText rows;
  if (outcome.estimate) {
    const OutputEstimate& worst = outcome.estimate->outputs.front();
    const bool is_beyond =
        is_finding(outcome.verdict) && !(outcome.part && outcome.part->is_window);
    std::string_view meaning = is_beyond ? "up to about 1 is rounding" : "so it is rounding";
    if (outcome.verdict == Verdict::Undecided || (is_finding(outcome.verdict) && !is_beyond))
      meaning = "which is too wide to tell";
    rows.emplace_back(
        "excess", fmt::format("the error in {} is {} times the estimated spread{} {}", worst.name,
                              excess_text(worst.excess), is_beyond ? ";" : ",", meaning));
    if (!outcome.wrong) add_rounding(rows, outcome);
  }
  if (outcome.part && !outcome.part->onset.empty())
    rows.emplace_back("onset", "the error leaves the spread at " + outcome.part->onset);
  if (outcome.part) rows.emplace_back("scope", part_text(*outcome.part));
  return rows;
}

}  // namespace tgauge
