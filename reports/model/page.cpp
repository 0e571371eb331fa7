#include "reports/model/page.h"

#include "ir/graph/printer.h"
#include "reports/estimate_text.h"
#include "reports/html/figures.h"
#include "reports/html/page.h"
#include "reports/html/widgets.h"
#include "reports/model/depth_chart.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

constexpr size_t kMostNodesShown = 60;

Markup summary_of(const CheckReport& report) {
  const Outcome& outcome = report.outcome;
  std::vector<std::pair<std::string_view, Markup>> facts{{"verdict", html::badge(outcome.verdict)},
                                                         {"evidence", outcome.evidence()},
                                                         {"contract", report.contract},
                                                         {"message", outcome.message}};
  for (const auto& [label, text] : estimate_rows(outcome)) facts.emplace_back(label, text);
  return element("div.card", html::facts(facts));
}

Markup depth_section(const Outcome& outcome, const DepthProfile& profile) {
  if (profile.empty()) return {};
  std::vector<html::Row> rows;
  for (const DepthPoint& point : profile) {
    rows.push_back({point.node, share_text(point.spread),
                    point.error ? share_text(*point.error) : "",
                    point.error ? excess_text(point.excess) : ""});
  }
  const bool has_onset = outcome.part && !outcome.part->onset.empty();
  return element(
      "div.stack",
      depth_chart(profile, has_onset ? std::optional(outcome.part->onset_position) : std::nullopt),
      element("p.note",
              "Each size is a root mean square, as a share of the value's own. The compiler ran "
              "once more with these values as outputs, which may switch some of its fusions off."),
      element("div.card",
              html::folded(
                  "The figures",
                  html::table({{"Value of"}, {"Spread", true}, {"Error", true}, {"Excess", true}},
                              rows))));
}

Markup outputs_section(const Estimate& estimate) {
  std::vector<html::Row> rows;
  rows.reserve(estimate.outputs.size());
  for (const OutputEstimate& output : estimate.outputs) {
    rows.push_back({output.name, share_text(output.spread), share_text(output.error),
                    excess_text(output.excess), tolerance_text(output)});
  }
  if (rows.empty()) return {};
  return element("div.card", html::table({{"Output"},
                                          {"Spread", true},
                                          {"Error", true},
                                          {"Excess", true},
                                          {"Tolerance for a test"}},
                                         rows));
}

Markup sources_section(const Estimate& estimate) {
  std::vector<html::Row> rows;
  rows.reserve(estimate.sources.size());
  for (const auto& [layer, share] : estimate.sources)
    rows.push_back({layer, fmt::format("{:.1f}%", 100 * share)});
  if (rows.empty()) return {};
  return element("div.card", html::table({{"Layer"}, {"Share of the variance", true}}, rows));
}

Markup part_section(const Outcome& outcome) {
  if (!outcome.part || outcome.part->test_case->graph.nodes().size() > kMostNodesShown) return {};
  return element("div.card", element("pre", to_string(outcome.part->test_case->graph)));
}

}  // namespace

std::string model_page(const CheckReport& report, const DepthProfile& profile) {
  const Outcome& outcome = report.outcome;
  const Estimate estimate = outcome.estimate.value_or(Estimate());
  return html::document(
      {.title =
           fmt::format("{} on {}", fs::path(report.path).filename().string(), report.setup.target),
       .introduction = summary_of(report),
       .sections = {{"depth", "Error against depth", depth_section(outcome, profile)},
                    {"part", "The part that shows it", part_section(outcome)},
                    {"outputs", "Outputs", outputs_section(estimate)},
                    {"sources", "Where the spread comes from", sources_section(estimate)}},
       .style_sheets = {html::StyleSheet::Model}});
}

}  // namespace tgauge
