#include "reports/campaign/findings.h"

#include <map>
#include <utility>

#include "ir/case/torch_program.h"
#include "ir/graph/printer.h"
#include "ir/onnx/model_text.h"
#include "reference/unclear.h"
#include "reports/campaign/element_grid.h"
#include "reports/campaign/graph_drawing.h"
#include "reports/campaign/history.h"
#include "reports/campaign/wrong_values.h"
#include "reports/estimate_text.h"
#include "reports/html/figures.h"
#include "reports/html/widgets.h"
#include "reports/rank.h"

namespace tgauge {
namespace {

using html::amount;
using html::element;
using html::Markup;
using html::sequence;

/// With more findings, only the first starts open, so that the list can be taken in.
constexpr size_t kMostAllOpen = 3;
constexpr size_t kMostOpsInTitle = 5;
constexpr size_t kMostTraitsShown = 12;
constexpr size_t kLongestHint = 140;
constexpr size_t kLongestMessageHint = 80;
constexpr size_t kLongestText = 20'000;

std::string first_few(std::vector<std::string> parts, size_t most, std::string_view separator) {
  if (parts.size() <= most + 1) return join(parts, separator);
  const size_t more = parts.size() - most;
  parts.resize(most);
  return fmt::format("{} and {} more", join(parts, separator), more);
}

std::string title_of(const Case& test_case) {
  std::vector<std::string> ops;
  for (const Node& node : test_case.graph.nodes()) {
    if (std::ranges::count(ops, op_name(node)) == 0) ops.emplace_back(op_name(node));
  }
  if (const auto& program = test_case.torch) ops.assign(program->ops.begin(), program->ops.end());
  return ops.empty() ? "No node" : first_few(ops, kMostOpsInTitle, ", ");
}

std::string traits_text(const Cause& cause) {
  std::vector<std::string> traits;
  // Which op feeds which comes last, since the drawing shows it.
  const auto is_edge = [](const std::string& trait) {
    return trait.find(" into ") != std::string::npos;
  };
  std::ranges::remove_copy_if(cause.traits, std::back_inserter(traits), is_edge);
  std::ranges::copy_if(cause.traits, std::back_inserter(traits), is_edge);
  for (std::string& trait : traits) {
    if (trait.ends_with('=')) trait.pop_back();  // The attribute counts, whatever its value.
  }
  return first_few(traits, kMostTraitsShown, "; ");
}

/// What tells this finding from another in the same ops.
std::string hint_of(const Finding& finding) {
  if (finding.outcome.wrong) return html::shortened(traits_text(finding.cause), kLongestHint);
  const std::string& message = finding.outcome.message;
  std::string line = message.substr(0, message.find('\n'));
  if (line.size() <= kLongestMessageHint) return line;
  // A compiler's long message starts with codes and places, and ends with the reason.
  const size_t space = line.find(' ', line.size() - kLongestMessageHint);
  return space == std::string::npos ? html::shortened(line, kLongestMessageHint)
                                    : "…" + line.substr(space);
}

Markup summary_of(const Finding& finding) {
  const std::string& culprit = finding.cause.culprit;
  return element("summary", element("span", html::badge(finding.outcome.verdict)),
                 element("span.cause", element("b", title_of(finding.reduced)), " ",
                         element("small", finding.flaky ? "flaky · " : "", hint_of(finding))),
                 element("span.blame", html::shortened(culprit, kLongestHint)),
                 element("span.count", amount(finding.count, "case")));
}

Markup evidence_of(const Finding& finding) {
  const auto& wrong = finding.outcome.wrong;
  if (!wrong) return element("pre", html::shortened(finding.outcome.message, kLongestText));
  const std::string type = to_string(wrong->type);
  return sequence(
      element("div",
              element("h3", html::grouped(wrong->wrong), " of ", amount(wrong->total, "element"),
                      " wrong in ", element("code", wrong->name, ": ", type)),
              finding.elements ? element_grid(*finding.elements) : Markup()),
      wrong_values(finding));
}

std::string notes_on(const Finding& finding) {
  std::vector<std::string> notes;
  if (finding.fixed) notes.emplace_back("Fixed: its case passed when it was last run.");
  if (finding.partial) notes.emplace_back("Its reduction was cut short.");
  if (finding.outcome.is_eager) notes.emplace_back(kEagerNote);
  if (finding.flaky) notes.emplace_back("It doesn't show in every run.");
  if (finding.outcome.special_values) notes.emplace_back("It involves a NaN or an infinity.");
  if (finding.outcome.verdict == Verdict::Divergent)
    notes.emplace_back("The error is beyond the rounding estimate, but that is no proof.");
  for (const UnclearPoint& point : unclear_points(finding.reduced, finding.outcome))
    notes.push_back(point.sentence());
  return join(notes, " ");
}

std::string history_of(const Finding& finding, const std::vector<Stream>& streams) {
  const int64_t nodes = node_count(finding.reduced);
  std::string text = amount(nodes, "node");
  if (finding.original_nodes > nodes) text += fmt::format(", from {}", finding.original_nodes);
  if (const std::optional<double> time = first_seen(finding, streams))
    text += "; first seen " + html::moment_text(*time);
  return text;
}

Markup facts_of(const Finding& finding, const std::vector<Stream>& streams) {
  const Case& reduced = finding.reduced;
  const std::string path = finding.path;
  return html::facts(
      {{"Priority", std::string(to_string(priority_of(finding)))},
       {"Blame", finding.cause.culprit.empty() ? "the target can't tell" : finding.cause.culprit},
       {"Traits", traits_text(finding.cause)},
       {"Schedule", first_few(choices_of(reduced.schedule), kMostTraitsShown, "; ")},
       {"Version", finding.version},
       {"Baseline", finding.setup.baseline},
       {"Contract", reduced.contract ? reduced.contract->name : ""},
       {"Case", history_of(finding, streams)},
       {"Note", notes_on(finding)},
       {"Replay", html::command(fmt::format("{} check {} {}", shell_word(finding.setup.program),
                                            shell_word(path.starts_with('-') ? "./" + path : path),
                                            setup_flags(finding.setup)))}});
}

Markup program_of(const Finding& finding) {
  const Case& reduced = finding.reduced;
  if (reduced.torch != nullptr)
    return element("pre", html::shortened(reduced.torch->source, kLongestText));
  const auto& wrong = finding.outcome.wrong;
  return sequence(graph_drawing(reduced.graph, wrong ? std::optional(wrong->output) : std::nullopt),
                  html::folded("As text", element("pre", html::shortened(to_string(reduced.graph),
                                                                         kLongestText))));
}

Markup card_of(const CampaignRecord& record, size_t position, bool is_open) {
  const Finding& finding = record.findings[position];
  html::Attributes attributes = {{"data-verdict", to_string(finding.outcome.verdict)}};
  if (is_open) attributes.emplace_back(html::AttributeName("open"), "");
  // A browser opens the card for a link to something inside it.
  return element(
      "details.finding", attributes, summary_of(finding),
      element("div.body", {{"id", finding_anchor(record, position)}},
              element("div.stack", program_of(finding)),
              element("div.stack", evidence_of(finding), facts_of(finding, record.streams))),
      "\n");
}

/// Radio buttons, which the style sheet turns into a filter.
Markup verdict_filter(const std::vector<Finding>& findings) {
  std::map<Verdict, int64_t> counts;
  for (const Finding& finding : findings) ++counts[finding.outcome.verdict];
  if (counts.size() < 2) return {};
  const auto choice = [](std::string_view value, int64_t count) {
    html::Attributes attributes = {{"type", "radio"}, {"name", "verdict"}, {"value", value}};
    if (value == "all") attributes.emplace_back(html::AttributeName("checked"), "");
    return element("label", element("input", attributes), value, " ",
                   element("small", html::grouped(count)));
  };
  Markup choices = choice("all", std::ssize(findings));
  for (const auto& [verdict, count] : counts) choices += choice(to_string(verdict), count);
  return element("div.filter", {{"role", "radiogroup"}, {"aria-label", "Verdict"}}, choices);
}

}  // namespace

std::string compiler_text(const TargetSetup& setup) {
  return setup.target + (setup.fault.empty() ? "" : " with the fault " + setup.fault);
}

std::string finding_anchor(const CampaignRecord& record, size_t position) {
  const std::string& id = record.findings[position].id;
  const bool is_first =
      &*std::ranges::find(record.findings, id, &Finding::id) == &record.findings[position];
  return is_first ? id : fmt::format("{}_{}", id, position);
}

Markup findings_section(const CampaignRecord& record) {
  const std::vector<Finding>& findings = record.findings;
  std::map<std::string, std::vector<size_t>> by_compiler;
  for (const size_t position : ranking(findings))
    by_compiler[compiler_text(findings[position].setup)].push_back(position);

  Markup section = verdict_filter(findings);
  bool is_first = true;
  for (const auto& [compiler, positions] : by_compiler) {
    Markup cards;
    for (const size_t position : positions)
      cards += card_of(record, position,
                       std::exchange(is_first, false) || findings.size() <= kMostAllOpen);
    const Markup heading =
        element("h3", compiler, " ", element("small", amount(std::ssize(positions), "finding")));
    section += element("div.compiler", by_compiler.size() > 1 ? heading : Markup(),
                       element("div.findings", cards));
  }
  return section;
}

}  // namespace tgauge
