#include "reports/replay.h"

#include <nlohmann/json.hpp>

#include "reports/json_lines.h"

namespace tgauge {

std::string expectation_text(const Replay& replay) {
  if (replay.expected == nullptr) return "";
  const ExpectedFailure& expected = *replay.expected;
  const std::string failure =
      fmt::format("{}{}{}", expected.flaky ? "flaky " : "", to_string(expected.verdict),
                  expected.reason.empty() ? "" : " (" + expected.reason + ")");
  switch (replay.standing()) {
    case Standing::FailedAsExpected: return "expected failure: " + failure;
    case Standing::UnexpectedPass: return "unexpected pass, in place of " + failure;
    case Standing::ChangedVerdict:
      return fmt::format("changed verdict: {}, in place of {}",
                         to_string(replay.report.outcome.verdict), failure);
    default: return "listed as " + failure;
  }
}

std::string replay_text(const Replay& replay, const Style& style) {
  std::string text = check_text(replay.report, style);
  if (replay.expected == nullptr) return text;
  // The details of a known failure would bury the news.
  if (replay.standing() == Standing::FailedAsExpected) text.resize(text.find('\n') + 1);
  return text + "  " + printable(expectation_text(replay)) + "\n";
}

std::string replay_line(const Replay& replay) {
  Json json = parse_json(check_line(replay.report));
  json["standing"] = to_string(replay.standing());
  if (replay.expected != nullptr) {
    json["expected"] = to_string(replay.expected->verdict);
    json["reason"] = replay.expected->reason;
  }
  return json_line(json) + "\n";
}

std::string standings_text(const std::map<Standing, int64_t>& counts) {
  int64_t cases = 0;
  std::vector<std::string> parts;
  for (const auto& [standing, count] : counts) {
    cases += count;
    parts.push_back(fmt::format("{} {}", count, to_string(standing)));
  }
  return fmt::format("{}: {}\n", counted(cases, "case"), join(parts));
}

std::string selection_text(const Selection& selection, const fs::path& out) {
  std::string text;
  for (const fs::path& path : selection.dropped)
    text += fmt::format("left out {}\n", printable(path.string()));
  return text +
         fmt::format("{} holds {} of {}, with all {}; {}\n", printable(out.string()),
                     selection.kept.size(),
                     counted(std::ssize(selection.kept) + std::ssize(selection.dropped), "case"),
                     counted(selection.features, "feature"),
                     selection.is_smallest ? "no smaller set has them"
                                           : "each is needed, but a smaller set may exist");
}

std::string selection_line(const Selection& selection, const fs::path& out) {
  const auto names = [](const std::vector<fs::path>& paths) {
    return std::vector<std::string>(paths.begin(), paths.end());
  };
  return report_line("corpus-minimise", {{"out", out.string()},
                                         {"kept", names(selection.kept)},
                                         {"dropped", names(selection.dropped)},
                                         {"features", selection.features},
                                         {"smallest", selection.is_smallest}});
}

}  // namespace tgauge
