#include "reports/campaign/verdicts.h"

#include "reports/campaign/findings.h"
#include "reports/html/figures.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;
using html::percentage;

constexpr size_t kMostRefusals = 20;
constexpr size_t kLongestRefusal = 300;

Markup shares_of(const Tally& tally) {
  const auto percent = [&](int64_t count) {
    return fmt::format("{:.3f}%",
                       100 * static_cast<double>(count) / static_cast<double>(tally.cases));
  };
  Markup bar;
  Markup legend;
  int64_t before = 0;
  for (size_t i = 0; i < tally.verdicts.size(); ++i) {
    const int64_t count = tally.verdicts[i];
    if (count == 0) continue;
    const std::string_view verdict = kVerdictNames[i];
    bar += element("rect", {{"class", verdict},
                            {"x", percent(before)},
                            {"width", percent(count)},
                            {"height", "100%"}});
    legend += html::legend_key(verdict, fmt::format("{} {} ({})", html::grouped(count), verdict,
                                                    percentage(count, tally.cases)));
    before += count;
  }
  return element("figure", element("svg.shares", {{"aria-hidden", "true"}}, bar),
                 element("figcaption.legend", legend));
}

Markup refusals_of(const Tally& tally) {
  std::vector<std::pair<int64_t, std::string_view>> refusals;
  refusals.reserve(tally.refusals.size());
  for (const auto& [reason, count] : tally.refusals) refusals.emplace_back(-count, reason);
  if (refusals.empty()) return {};
  std::ranges::sort(refusals);
  std::string summary = "Why cases were unsupported";
  if (refusals.size() > kMostRefusals) {
    summary += fmt::format(": the first {} of {} reasons", kMostRefusals, refusals.size());
    refusals.resize(kMostRefusals);
  }
  std::vector<html::Row> rows;
  rows.reserve(refusals.size());
  for (const auto& [negated, reason] : refusals)
    rows.push_back(
        {element("code", html::shortened(reason, kLongestRefusal)), html::grouped(-negated)});
  return html::folded(summary, html::table({{"Reason"}, {"Cases", true}}, rows));
}

Markup card_of(const TargetRecord& target) {
  const Tally& tally = target.tally;
  const std::string about = fmt::format(
      "{} under {}. {} of their {} couldn't be judged.", html::amount(tally.cases, "case"),
      target.contract, percentage(tally.elements - tally.decided_elements, tally.elements),
      html::amount(tally.elements, "output element"));
  return element("div.card.stack",
                 element("div", element("b", compiler_text(target.setup)), " ", target.version,
                         element("div.note", tally.elements > 0 ? about : "No output was judged.")),
                 shares_of(tally), refusals_of(tally));
}

}  // namespace

Markup verdicts_section(const std::vector<TargetSummary>& targets) {
  Markup cards;
  for (const TargetSummary& target : targets) cards += card_of(target);
  return cards.empty() ? cards : element("div.stack", cards);
}

}  // namespace tgauge
