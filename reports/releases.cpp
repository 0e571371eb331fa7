#include "reports/releases.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "reports/json_lines.h"

namespace tgauge {
namespace {

std::string conclusion(const FailureHistory& history) {
  if (history.first_failing.empty())
    return history.last_passing.empty() ? "no release could be judged" : "no release fails";
  std::string text =
      history.last_passing.empty()
          ? fmt::format("it fails in {}, and no older release passes", history.first_failing)
          : fmt::format("it first fails in {}, after {}", history.first_failing,
                        history.last_passing);
  return history.fixed.empty() ? text : text + "; it is fixed in " + history.fixed;
}

Json version_json(const std::string& version) { return version.empty() ? Json() : Json(version); }

}  // namespace

std::string history_text(const FailureHistory& history, const Style& style) {
  std::string text = style.bold(printable(conclusion(history))) + "\n";
  for (const auto& [environment, version, outcome] : history.releases) {
    text += fmt::format("  {:<10} {} in {}", printable(version), style.verdict(outcome.verdict),
                        printable(environment));
    const std::string reason = outcome.message.substr(0, outcome.message.find('\n'));
    text += (reason.empty() ? "" : ": " + printable(reason)) + "\n";
  }
  return text;
}

std::string history_line(const FailureHistory& history) {
  Json json = {{"last_passing", version_json(history.last_passing)},
               {"first_failing", version_json(history.first_failing)},
               {"fixed", version_json(history.fixed)}};
  for (const auto& [environment, version, outcome] : history.releases) {
    json["releases"]
        .emplace_back(Json{{"environment", environment}, {"version", version}})
        .update(outcome_json(outcome));
  }
  return report_line("bisect", json);
}

}  // namespace tgauge
