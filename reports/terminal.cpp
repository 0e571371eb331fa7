#include "reports/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "ir/case/forms.h"
#include "ir/graph/printer.h"
#include "ir/onnx/model_text.h"
#include "reports/estimate_text.h"
#include "reports/rank.h"

namespace tgauge {
namespace {

/// A larger graph would bury the verdict.
constexpr size_t kMostNodesShown = 12;

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string indented(const std::string& text, std::string_view margin) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);)
    result += fmt::format("{}{}\n", margin, printable(line));
  return result;
}

/// Never rounds up to 100%, or down to 0%.
std::string percent(double share) {
  if (share > 0 && share < 1) share = std::clamp(share, 0.001, 0.999);
  return fmt::format("{:.1f}%", 100 * share);
}

std::string windows_text(const Outcome& outcome) {
  constexpr size_t kMostSkippedShown = 20;
  const Windows& windows = *outcome.windows;
  std::string text;
  if (!outcome.part) {
    text = row(
        "scope",
        fmt::format("no failure in {} over {} of {}{}", counted(windows.count, "window"),
                    windows.covered_nodes, counted(windows.nodes, "node"),
                    outcome.verdict == Verdict::Pass ? "" : ", which doesn't vouch for the whole"));
  }
  const size_t shown = std::min(windows.skipped.size(), kMostSkippedShown);
  if (shown == 0) return text;
  std::string skipped = join(std::span(windows.skipped).first(shown));
  if (shown < windows.skipped.size())
    skipped += fmt::format(", and {} more that --json lists", windows.skipped.size() - shown);
  return text + row("skipped", skipped);
}

std::string scope_text(const Outcome& outcome) {
  std::string text;
  for (const auto& [label, words] : estimate_rows(outcome)) text += row(label, words);
  return outcome.windows ? text + windows_text(outcome) : text;
}

/// The steps that were applied, or those that were refused.
std::string steps_text(const Decisions& decisions, bool applied) {
  constexpr int64_t kMostStepsShown = 8;
  std::string text;
  int64_t count = 0;
  for (const auto& [part, step, refusal] : decisions) {
    if (step.empty() || refusal.empty() != applied || ++count > kMostStepsShown) continue;
    text += applied ? row("step", step) : row("refused", fmt::format("{}: {}", step, refusal));
  }
  if (count > kMostStepsShown)
    text += row("", fmt::format("and {} more that --json lists", count - kMostStepsShown));
  return text;
}

std::string stages_text(const std::vector<StageVerdict>& stages) {
  std::string text;
  for (const auto& [stage, verdict] : stages) {
    text += row(text.empty() ? "stages" : "",
                fmt::format("{:<12}{}{}", stage, to_string(verdict),
                            is_finding(verdict) ? ", the first that is wrong" : ""));
  }
  return text;
}

std::string parts_text(const Tally& tally) {
  if (tally.parts.empty()) return "";
  int64_t used = 0;
  int64_t refused = 0;
  for (const auto& [part, uses] : tally.parts) {
    used += uses.applied > 0 ? 1 : 0;
    refused += uses.refused;
  }
  return row("pipeline", fmt::format("{} kinds of rewrite and step used, {} refused", used,
                                     counted(refused, "step")));
}

std::string failure_text(const CheckReport& report) {
  const Outcome& outcome = report.outcome;
  const Case* shown = outcome.part ? outcome.part->test_case.get() : report.test_case;
  std::string text = shown == nullptr ? "" : graph_text(*shown);
  if (const auto& wrong = outcome.wrong) {
    text += row("element", fmt::format("{}{} ({} of {} wrong)", wrong->name,
                                       wrong->index.empty() ? "" : list_text(wrong->index),
                                       wrong->wrong, wrong->total));
    text += row("target", wrong->actual) + row("exact", wrong->exact) +
            row("permitted", wrong->permitted);
  } else {
    text += indented(outcome.message, "  ");
  }
  text += scope_text(outcome);
  text += steps_text(outcome.decisions, true) + stages_text(outcome.stages);
  if (!report.culprit.empty()) text += row("blame", report.culprit);
  if (outcome.is_eager) text += row("note", kEagerNote);
  if (report.flaky) text += row("note", "flaky: the failure doesn't show in every run");
  if (outcome.special_values)
    text += row("note", "special values: the program involves a NaN or an infinity");
  for (const UnclearPoint& point : report.unclear) text += row("note", point.sentence());
  const std::string path = (report.path.starts_with('-') ? "./" : "") + report.path;
  const std::string arguments =
      fmt::format("{} {}{}", shell_word(path), setup_flags(report.setup), report.replay_flags);
  const std::string program = shell_word(report.setup.program);
  text += row("replay", program + " check " + arguments);
  if (report.can_be_reduced && report.test_case != nullptr &&
      std::cmp_greater(node_count(*report.test_case), kMostNodesShown))
    text += row("shrink", program + " reduce " + arguments + " -o reduced.json");
  return text;
}

std::string support_text(const TargetSummary& target) {
  const auto& [lacking, lost, gone, untried] = target.shortcomings;
  constexpr size_t kMostRefusalsShown = 3;
  constexpr size_t kLongestRefusal = 160;
  std::string text;
  if (!lacking.empty()) text += row("left out", join(lacking) + ", which the target lacks");
  if (!lost.empty()) text += row("lost", join(lost, "; ") + ", which passed in earlier campaigns");
  if (untried > 0) {
    text += row("not probed", counted(untried, "op") +
                                  "; a longer campaign learns what the target lacks of them");
  }
  std::vector<std::pair<int64_t, std::string>> refusals;
  refusals.reserve(target.tally.refusals.size());
  for (const auto& [reason, count] : target.tally.refusals) refusals.emplace_back(count, reason);
  std::ranges::sort(refusals, std::greater());
  refusals.resize(std::min(refusals.size(), kMostRefusalsShown));
  for (const auto& [count, reason] : refusals)
    text += row("refused", counted(count, "case") + ": " + reason.substr(0, kLongestRefusal));
  return text;
}

std::string tried_text(const Tally& tally) {
  if (const auto ops = tally.torch_ops(); !ops.empty())
    return counted(std::ssize(ops), "PyTorch function");
  return fmt::format("{}, {} of {} ops, {} of {} dtypes", counted(tally.nodes, "node"),
                     std::ranges::count_if(
                         all_ops(), [&](const OpDef* op) { return tally.ops.contains(op->name); }),
                     all_ops().size(),
                     std::ranges::count_if(tally.dtypes, [](int64_t count) { return count > 0; }),
                     kAllDTypes.size());
}

std::string target_text(const TargetSummary& target) {
  const Tally& tally = target.tally;
  std::string text = target.version.empty() ? "" : row("version", target.version);
  text += row("contract", target.contract);
  text += row("tried", tried_text(tally));
  text += parts_text(tally) + row("verdicts", verdict_counts(tally)) + support_text(target);
  if (tally.baseline_asked > 0) {
    text +=
        row("baseline", fmt::format("answered {} of the {} that needed it", tally.baseline_answered,
                                    counted(tally.baseline_asked, "case")));
  }
  const double undecided = static_cast<double>(tally.elements - tally.decided_elements) /
                           static_cast<double>(std::max<int64_t>(tally.elements, 1));
  return text + row("undecided", fmt::format("{} of {}", percent(undecided),
                                             counted(tally.elements, "output element")));
}

std::string headline_text(const Totals& totals, const Style& style) {
  std::string found = totals.findings.empty() ? "no failure found"
                                              : counted(std::ssize(totals.findings), "finding");
  if (!totals.doubts.empty()) found = "inconclusive: nothing new found";
  const std::string where = totals.targets.size() == 1
                                ? printable(totals.targets.front().setup.target)
                                : counted(std::ssize(totals.targets), "target");
  return fmt::format("{} in {} on {} ({:.1f} s)\n", style.bold(found),
                     counted(totals.cases, "case"), where, totals.seconds);
}

std::string results_text(const Totals& totals, const Style& style) {
  const bool has_headings = totals.targets.size() > 1;
  std::string text;
  for (const TargetSummary& target : totals.targets) {
    if (has_headings) text += style.bold(printable(target.setup.target)) + "\n";
    text += target_text(target);
  }
  if (has_headings && !totals.findings.empty()) text += style.bold("findings") + "\n";
  for (const size_t position : ranking(totals.findings)) {
    const Finding& finding = totals.findings[position];
    const char* const label = finding.known ? "known" : "finding";
    text += row(finding.fixed ? "fixed" : label,
                fmt::format("{} ({}, {}{}{})", finding.path.string(),
                            to_string(priority_of(finding)), counted(finding.count, "case"),
                            has_headings ? " on " + finding.setup.target : "",
                            finding.earlier ? ", first found in an earlier run" : ""));
  }
  return text;
}

std::string terms_text(const std::vector<Term>& terms) {
  Names names;
  for (const Term term : terms) names.push_back(to_string(term));
  return names.empty() ? "no term: IEEE operations in program order give this" : join(names);
}

}  // namespace

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<11}{}\n", label, printable(text));
}

std::string graph_text(const Case& test_case) {
  if (std::cmp_greater(node_count(test_case), kMostNodesShown)) return "";
  return "\n" + indented(program_text(test_case), "    ") + "\n";
}

CheckReport report_of(const Finding& finding) {
  const Case& reduced = finding.reduced;
  return {.path = finding.path,
          .setup = finding.setup,
          .contract = reduced.contract ? reduced.contract->name : "",
          .outcome = finding.outcome,
          .test_case = &reduced,
          .culprit = finding.cause.culprit,
          .flaky = finding.flaky,
          .unclear = unclear_points(reduced, finding.outcome)};
}

std::string verdict_counts(const Tally& tally) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < tally.verdicts.size(); ++i) {
    if (tally.verdicts[i] > 0)
      parts.push_back(fmt::format("{} {}", tally.verdicts[i], kVerdictNames[i]));
  }
  return parts.empty() ? "none" : join(parts);
}

Style::Style(std::FILE* stream)
    : coloured_(is_terminal(stream) && std::getenv("NO_COLOR") == nullptr) {}

std::string Style::painted(std::string_view code, std::string_view text) const {
  return coloured_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::string Style::verdict(Verdict verdict) const {
  if (is_finding(verdict)) return painted("1;31", to_string(verdict));
  return painted(verdict == Verdict::Pass ? "32" : "33", to_string(verdict));
}

std::string check_text(const CheckReport& report, const Style& style) {
  const Outcome& outcome = report.outcome;
  std::string text = fmt::format("{}: {} on {}", printable(report.path),
                                 style.verdict(outcome.verdict), printable(report.setup.target));
  if (!report.contract.empty()) text += " under " + printable(report.contract);
  if (report.runs > 1) {
    text += report.run ? fmt::format(", in run {} (0 to {})", *report.run, report.runs - 1)
                       : fmt::format(", in {} runs", report.runs);
  }
  if (outcome.verdict == Verdict::Pass ||
      (outcome.verdict == Verdict::Undecided && outcome.elements > 0)) {
    text += fmt::format(", {} of {} decided", percent(outcome.decided()),
                        counted(outcome.elements, "element"));
    if (outcome.evidence() == "estimate") text += ", by estimate";
  }
  text += "\n";
  if (is_finding(outcome.verdict)) return text + failure_text(report);
  text += indented(outcome.message, "  ");
  text += scope_text(outcome);
  text += steps_text(outcome.decisions, false) + stages_text(outcome.stages);
  if (!outcome.baseline_failure.empty())
    text += row("baseline", "gave no answer, so nothing was compared; " + outcome.baseline_failure);
  if (outcome.needed_terms) text += row("needs", terms_text(*outcome.needed_terms));
  Names forms;
  for (const Form form : outcome.needed_forms) forms.push_back(to_string(form));
  return forms.empty() ? text : text + row("forms", join(forms));
}

std::string finding_text(const Finding& finding, const Style& style) {
  const Case& reduced = finding.reduced;
  std::string heading =
      fmt::format("{} {}: case {}, {}, now {}\n", finding.known ? "Known finding" : "Finding",
                  finding.id, reduced.origin.value_or(Origin()).index,
                  counted(finding.original_nodes, "node"), node_count(reduced));
  if (finding.known) return heading;
  return style.bold(heading) + check_text(report_of(finding), style) + "\n";
}

std::string summary_text(const CampaignSummary& summary, const Style& style) {
  std::string text = headline_text(summary, style);
  text += row("seed", fmt::format("{}, from case {}", summary.seed, summary.first_index));
  if (summary.total_cases > summary.cases)
    text += row("in all", counted(summary.total_cases, "case"));
  text += results_text(summary, style);
  for (const FixedFinding& fixed : summary.fixed) text += row("fixed", fixed.path.string());
  if (summary.unreduced > 0) {
    text += row("unreduced", counted(summary.unreduced, "more failure") +
                                 "; resume the campaign, perhaps with a larger --reduce-share");
  }
  if (summary.is_full)
    text += row("stopped", "the folder is full of findings; raise --max-findings to go on");
  return text;
}

std::string totals_text(const Totals& totals, const Style& style) {
  std::string text = headline_text(totals, style) + results_text(totals, style);
  for (const std::string& doubt : totals.doubts) text += row("because", doubt);
  return text;
}

std::string status_text(const CampaignSummary& summary) {
  return fmt::format(
      "{:.0f} s: {}, {:.0f} a second, {} judged, {}", summary.seconds,
      counted(summary.cases, "case"), static_cast<double>(summary.cases) / summary.seconds,
      percent(summary.judged_share), counted(std::ssize(summary.findings), "finding"));
}

StatusLine::StatusLine() : is_terminal_(is_terminal(stderr)) {}

void StatusLine::show(const std::string& text) {
  if (is_terminal_) {
    winsize window{};
    const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
    fmt::print(stderr, "\r{}\x1b[K", text.substr(0, sized ? window.ws_col - 1 : 79));
    showing_ = true;
  } else if (const auto now = std::chrono::steady_clock::now();
             now - last_printed_ >= std::chrono::seconds(10)) {
    fmt::print(stderr, "{}\n", text);
    last_printed_ = now;
  }
}

std::function<void(std::string_view, double)> progress_bar(StatusLine& status) {
  return [&status](std::string_view work, double share_done) {
    constexpr size_t kWidth = 30;
    const std::string filled(static_cast<size_t>(share_done * kWidth), '#');
    status.show(fmt::format("{} [{:<{}}] {:.0f}%", work, filled, kWidth, 100 * share_done));
  };
}

void StatusLine::clear() {
  if (showing_) std::fputs("\r\x1b[K", stderr);
  showing_ = false;
}

}  // namespace tgauge
