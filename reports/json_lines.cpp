#include "reports/json_lines.h"

#include <nlohmann/json.hpp>

namespace tgauge {
namespace {

constexpr int kSchema = 1;

void add_details(Json& json, const Outcome& outcome) {
  json["message"] = outcome.message;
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
}

Json finding_json(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"target", finding.subject.target},
               {"verdict", to_string(finding.outcome.verdict)},
               {"case", finding.path.string()},
               {"nodes", finding.nodes},
               {"count", finding.count},
               {"known", finding.known},
               {"cause", finding.cause}};
  add_details(json, finding.outcome);
  return json;
}

}  // namespace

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
  add_details(json, report.outcome);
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
  Json ops = Json::object();
  for (const auto& [op, count] : tally.ops) ops[op] = count;
  Json dtypes = Json::object();
  for (const DType dtype : kAllDTypes) {
    if (const int64_t count = tally.dtypes[static_cast<size_t>(dtype)]; count > 0)
      dtypes[to_string(dtype)] = count;
  }
  return report_line("summary", {{"cases", tally.cases},
                                 {"verdicts", verdicts},
                                 {"findings", findings},
                                 {"target", summary.subject.target},
                                 {"version", summary.version},
                                 {"contract", summary.contract},
                                 {"seed", summary.seed},
                                 {"first_index", summary.first_index},
                                 {"seconds", summary.seconds},
                                 {"decided", tally.judged_share()},
                                 {"elements", tally.elements},
                                 {"decided_elements", tally.decided_elements},
                                 {"ops", ops},
                                 {"dtypes", dtypes},
                                 {"lacking", summary.lacking},
                                 {"lost", summary.lost},
                                 {"refusals", tally.refusals}});
}

}  // namespace tgauge
