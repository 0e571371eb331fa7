#include "reports/campaign/page.h"

#include <cmath>
#include <set>

#include "reports/campaign/coverage.h"
#include "reports/campaign/findings.h"
#include "reports/campaign/history.h"
#include "reports/campaign/verdicts.h"
#include "reports/html/figures.h"
#include "reports/html/page.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::amount;
using html::element;
using html::Markup;
using html::percentage;
using html::tile;

std::string title_of(const Totals& totals) {
  constexpr size_t kMostNamed = 3;
  std::set<std::string> compilers;
  if (totals.findings.empty()) {
    for (const TargetRecord& target : totals.targets) compilers.insert(compiler_text(target.setup));
  }
  for (const Finding& finding : totals.findings) compilers.insert(compiler_text(finding.setup));
  std::string what =
      totals.findings.empty() ? "No failure found" : amount(std::ssize(totals.findings), "finding");
  if (!totals.doubts.empty()) what = "Inconclusive campaign";
  if (compilers.empty()) return what;
  return what + " on " +
         (compilers.size() > kMostNamed ? amount(std::ssize(compilers), "target")
                                        : join(compilers));
}

std::string period_of(const std::vector<Stream>& streams) {
  double first = INFINITY;
  double last = -INFINITY;
  for (const Stream& stream : streams) {
    for (const Sample& sample : stream.timeline) {
      first = std::min(first, sample.time);
      last = std::max(last, sample.time);
    }
  }
  if (first > last) return "The folder has no record of a campaign's cases.";
  const std::string start = html::moment_text(first);
  const std::string end = html::moment_text(last);
  return start == end ? start : start + " to " + end;
}

Markup doubts_of(const Totals& totals) {
  if (totals.doubts.empty()) return {};
  return element("p.lead", "A bug could have gone unnoticed: " + join(totals.doubts, "; ") + ".");
}

Markup tiles_of(const Totals& totals, double seconds) {
  if (totals.targets.empty()) return {};
  const Tally tally = totals.tally();
  const auto cases_with = [&](Verdict verdict) { return amount(tally.count(verdict), "case"); };
  return element(
      "div.tiles", tile("Cases", html::grouped(totals.cases), "of " + amount(tally.nodes, "node")),
      tile("Running time", html::duration_text(seconds),
           seconds > 0
               ? html::rounded(static_cast<double>(totals.cases) / seconds) + " cases a second"
               : ""),
      tile("Failed", percentage(tally.failures(), tally.cases), amount(tally.failures(), "case")),
      tile("Undecided", percentage(tally.count(Verdict::Undecided), tally.cases),
           "and " + percentage(tally.elements - tally.decided_elements, tally.elements) +
               " of elements"),
      tile("Unsupported", percentage(tally.count(Verdict::Unsupported), tally.cases),
           cases_with(Verdict::Unsupported)));
}

Markup streams_section(const std::vector<Stream>& streams) {
  std::vector<html::Row> rows;
  for (const Stream& stream : streams) {
    std::vector<std::string> compilers;
    compilers.reserve(stream.targets.size());
    for (const TargetRecord& target : stream.targets)
      compilers.push_back(compiler_text(target.setup));
    rows.push_back({join(compilers), std::to_string(stream.seed),
                    fmt::format("{}/{}", stream.shard.index, stream.shard.count),
                    html::grouped(stream.cases()), html::duration_text(stream.seconds()),
                    html::grouped(std::ssize(stream.sightings))});
  }
  if (rows.empty()) return {};
  return element("div.card", html::table({{"Targets"},
                                          {"Seed", true},
                                          {"Shard", true},
                                          {"Cases", true},
                                          {"Time", true},
                                          {"Findings", true}},
                                         rows));
}

}  // namespace

std::string campaign_page(const CampaignRecord& record) {
  const Totals totals = totals_of(record);
  const RunningClock clock(record.streams);
  return html::document(
      {.title = title_of(totals),
       .introduction =
           html::sequence(element("p.lead", period_of(record.streams)), doubts_of(totals),
                          tiles_of(totals, clock.seconds()), history_charts(record, clock)),
       .sections = {{"findings", "Findings", findings_section(record)},
                    {"verdicts", "Verdicts", verdicts_section(totals.targets)},
                    {"coverage", "Coverage", coverage_section(record, totals.targets)},
                    {"runs", "Runs", streams_section(record.streams)}},
       .style_sheets = {html::StyleSheet::Campaign}});
}

}  // namespace tgauge
