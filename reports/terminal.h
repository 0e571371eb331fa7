#pragma once

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>

#include "corpus/summary.h"
#include "reference/unclear.h"

/// Reports for people. Text from users and compilers goes through `printable`.
namespace tgauge {

/// Colours text, but only for a terminal, and never under NO_COLOR.
class Style {
 public:
  explicit Style(std::FILE* stream);

  std::string verdict(Verdict verdict) const;
  std::string bold(std::string_view text) const { return painted("1", text); }

 private:
  std::string painted(std::string_view code, std::string_view text) const;

  bool coloured_;
};

/// One checked case.
struct CheckReport {
  std::string path;
  TargetSetup setup;
  /// Empty if the case couldn't be read.
  std::string contract;
  Outcome outcome;
  /// Null if the case couldn't be read.
  const Case* test_case = nullptr;
  /// What else the command that replays the case needs, ready for a shell.
  std::string replay_flags;
  /// What a failure is blamed on, where that is known.
  std::string culprit;
  bool flaky = false;
  /// The run that the outcome speaks of. Nothing, if it speaks of them all.
  std::optional<size_t> run;
  size_t runs = 1;
  std::vector<UnclearPoint> unclear;
  /// A recorded answer can't.
  bool can_be_reduced = true;
};

/// It borrows the finding's graph.
CheckReport report_of(const Finding& finding);

/// One indented line of a report, with its text in a column.
std::string row(std::string_view label, std::string_view text);

/// Indented, between empty lines. Nothing, for a graph that would bury the verdict.
std::string graph_text(const Case& test_case);

std::string check_text(const CheckReport& report, const Style& style);
std::string finding_text(const Finding& finding, const Style& style);
std::string summary_text(const CampaignSummary& summary, const Style& style);
/// What a merged folder holds.
std::string totals_text(const Totals& totals, const Style& style);
/// "98 pass, 2 undecided"
std::string verdict_counts(const Tally& tally);
/// One line on how a campaign is going.
std::string status_text(const CampaignSummary& summary);

/// A line on standard error that is rewritten in place on a terminal, and printed now and then
/// elsewhere.
class StatusLine {
 public:
  StatusLine();
  ~StatusLine() { clear(); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  void show(const std::string& text);
  /// Call this before printing anything else.
  void clear();

 private:
  bool is_terminal_;
  bool showing_ = false;
  std::chrono::steady_clock::time_point last_printed_ = std::chrono::steady_clock::now();
};

/// Shows how far some work has got, as a bar.
std::function<void(std::string_view work, double share_done)> progress_bar(StatusLine& status);

}  // namespace tgauge
