#include "reports/json_lines.h"

#include <nlohmann/json.hpp>

namespace tgauge {
namespace {

constexpr int kSchema = 1;

Json windows_json(const Windows& windows) {
  Json json = {
      {"count", windows.count}, {"covered", windows.covered_nodes}, {"nodes", windows.nodes}};
  if (windows.failed != nullptr)
    json["failed"] = {{"from", windows.failed_from},
                      {"nodes", windows.failed->graph.nodes().size()}};
  return json;
}

Json finding_json(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"target", finding.subject.target},
               {"verdict", to_string(finding.outcome.verdict)},
               {"case", finding.path.string()},
               {"nodes", finding.nodes},
               {"count", finding.count},
               {"known", finding.known},
               {"cause", finding.cause.text()},
               {"blame", finding.cause.culprit},
               {"flaky", finding.flaky}};
  json.update(outcome_json(finding.outcome));
  return json;
}

}  // namespace

Json outcome_json(const Outcome& outcome) {
  Json json = {{"verdict", to_string(outcome.verdict)}, {"message", outcome.message}};
  if (outcome.verdict == Verdict::Mismatch) json["special_values"] = outcome.special_values;
  if (const auto& wrong = outcome.wrong) {
    json["wrong"] = {{"output", wrong->name},         {"index", wrong->index},
                     {"actual", wrong->actual},       {"exact", wrong->exact},
                     {"permitted", wrong->permitted}, {"count", wrong->wrong}};
  }
  if (outcome.needed_terms) {
    Json& terms = json["terms"] = Json::array();
    for (const Term term : *outcome.needed_terms) terms.push_back(to_string(term));
  }
  if (!outcome.baseline_failure.empty()) json["baseline_failure"] = outcome.baseline_failure;
  for (const auto& [part, step, refusal] : outcome.decisions) {
    if (step.empty()) continue;
    json["steps"].push_back({{"step", step}, {"applied", refusal.empty()}, {"reason", refusal}});
  }
  for (const auto& [stage, verdict] : outcome.stages) {
    json["stages"].push_back({{"stage", stage}, {"verdict", to_string(verdict)}});
    if (is_finding(verdict)) json["wrong_stage"] = stage;
  }
  if (!outcome.amplifier.empty()) json["amplifier"] = outcome.amplifier;
  if (outcome.windows) {
    json["windows"] = windows_json(*outcome.windows);
    json["skipped"] = outcome.windows->skipped;
  }
  return json;
}

std::string report_line(std::string_view type, const Json& fields) {
  Json json = {{"type", type}, {"schema", kSchema}};
  json.update(fields);
  return json_line(json) + "\n";
}

std::string check_line(const CheckReport& report) {
  Json json = {{"case", report.path},
               {"target", report.subject.target},
               {"verdict", to_string(report.outcome.verdict)},
               {"decided", report.outcome.decided()},
               {"elements", report.outcome.elements}};
  if (!report.contract.empty()) json["contract"] = report.contract;
  const bool by_windows = report.outcome.windows && report.outcome.verdict != Verdict::Divergent;
  json["scope"] = by_windows ? "windows" : "whole";
  json.update(outcome_json(report.outcome));
  return report_line("check", json);
}

std::string finding_line(const Finding& finding) {
  return report_line("finding", finding_json(finding));
}

std::string summary_line(const CampaignSummary& summary) {
  const Tally& tally = summary.tally;
  Json verdicts = Json::object();
  for (size_t i = 0; i < tally.verdicts.size(); ++i) {
    if (tally.verdicts[i] > 0) verdicts[kVerdictNames[i]] = tally.verdicts[i];
  }
  Json findings = Json::array();
  for (const Finding& finding : summary.findings) findings.push_back(finding_json(finding));
  Json fixed = Json::array();
  for (const auto& [id, path] : summary.fixed)
    fixed.push_back({{"id", id}, {"case", path.string()}});
  Json ops = Json::object();
  for (const auto& [op, count] : tally.ops) ops[op] = count;
  Json dtypes = Json::object();
  for (const DType dtype : kAllDTypes) {
    if (const int64_t count = tally.dtypes[static_cast<size_t>(dtype)]; count > 0)
      dtypes[to_string(dtype)] = count;
  }
  Json parts = Json::object();
  for (const auto& [part, uses] : tally.parts)
    parts[part] = {{"applied", uses.applied}, {"refused", uses.refused}};
  return report_line("summary", {{"cases", tally.cases},
                                 {"verdicts", verdicts},
                                 {"findings", findings},
                                 {"fixed", fixed},
                                 {"target", summary.subject.target},
                                 {"version", summary.version},
                                 {"contract", summary.contract},
                                 {"seed", summary.seed},
                                 {"first_index", summary.first_index},
                                 {"seconds", summary.seconds},
                                 {"reducing_seconds", summary.reducing_seconds},
                                 {"decided", tally.judged_share()},
                                 {"elements", tally.elements},
                                 {"decided_elements", tally.decided_elements},
                                 {"ops", ops},
                                 {"dtypes", dtypes},
                                 {"parts", parts},
                                 {"lacking", summary.lacking},
                                 {"lost", summary.lost},
                                 {"refusals", tally.refusals}});
}

}  // namespace tgauge
