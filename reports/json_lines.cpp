#include "reports/json_lines.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "corpus/store/tally_json.h"
#include "ir/case/forms.h"
#include "ir/onnx/model_text.h"
#include "reports/rank.h"

namespace tgauge {
namespace {

constexpr int kSchema = 1;

Json part_json(const FailedPart& part) {
  return {{"from", part.first_position}, {"nodes", node_count(*part.test_case)}};
}

Json estimate_json(const Estimate& estimate) {
  Json json = {{"runs", estimate.runs}};
  for (const OutputEstimate& own : estimate.outputs) {
    json["outputs"].push_back({{"output", own.name},
                               {"excess", own.excess},
                               {"error", own.error},
                               {"spread", own.spread},
                               {"rtol", own.rtol},
                               {"atol", own.atol},
                               {"jumps", own.has_jumps}});
  }
  for (const auto& [layer, share] : estimate.sources)
    json["sources"].push_back({{"layer", layer}, {"share", share}});
  return json;
}

/// The keys that say how a deep case was judged, and in which part it failed.
void add_scope(Json& json, const Outcome& outcome) {
  if (outcome.estimate) {
    json["excess"] = outcome.estimate->excess();
    json["estimate"] = estimate_json(*outcome.estimate);
  }
  if (!outcome.amplifier.empty()) json["amplifier"] = outcome.amplifier;
  if (const auto& windows = outcome.windows) {
    json["windows"] = {
        {"count", windows->count}, {"covered", windows->covered_nodes}, {"nodes", windows->nodes}};
    json["skipped"] = windows->skipped;
  }
  if (!outcome.part) return;
  (outcome.part->is_window ? json["windows"]["failed"] : json["part"]) = part_json(*outcome.part);
  if (outcome.part->is_window) return;
  json["part"]["other_values"] = outcome.part->has_other_values;
  json["onset"] = outcome.part->onset;
}

std::string_view scope_of(const Outcome& outcome) {
  if (outcome.part && outcome.verdict != Verdict::Divergent)
    return outcome.part->is_window ? "windows" : "part";
  return outcome.windows && outcome.verdict == Verdict::Undecided ? "windows" : "whole";
}

Json finding_json(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"target", finding.setup.target},
               {"verdict", to_string(finding.outcome.verdict)},
               {"priority", to_string(priority_of(finding))},
               {"case", finding.path.string()},
               {"nodes", finding.nodes},
               {"count", finding.count},
               {"known", finding.known},
               {"earlier", finding.earlier},
               {"partial", finding.partial},
               {"fixed", finding.fixed},
               {"cause", finding.cause.text()},
               {"blame", finding.cause.culprit},
               {"flaky", finding.flaky}};
  json.update(outcome_json(finding.outcome));
  json.update(unclear_json(unclear_points(finding.reduced, finding.outcome)));
  return json;
}

Json tried_json(const Tally& tally) {
  Json ops = Json::object();
  for (const auto& [op, counts] : tally.ops) ops[op] = std::reduce(counts.begin(), counts.end());
  return {{"verdicts", verdicts_json(tally)},
          {"decided", tally.judged_share()},
          {"elements", tally.elements},
          {"decided_elements", tally.decided_elements},
          {"ops", ops},
          {"dtypes", dtypes_json(tally.dtypes)},
          {"parts", parts_json(tally)},
          {"refusals", tally.refusals}};
}

Json target_json(const TargetSummary& target) {
  return {{"target", target.setup.target},    {"version", target.version},
          {"contract", target.contract},      {"lacking", target.shortcomings.lacking},
          {"lost", target.shortcomings.lost}, {"gone", target.shortcomings.gone}};
}

Json totals_json(const Totals& totals) {
  Json json = {{"cases", totals.cases},
               {"verdicts", {}},
               {"findings", Json::array()},
               {"seconds", totals.seconds},
               {"inconclusive", totals.doubts}};
  for (const size_t position : ranking(totals.findings))
    json["findings"].push_back(finding_json(totals.findings[position]));
  json.update(tried_json(totals.tally()));
  json["targets"] = Json::array();
  for (const TargetSummary& target : totals.targets) {
    Json& entry = json["targets"].emplace_back(target_json(target));
    entry["cases"] = target.tally.cases;
    entry["verdicts"] = verdicts_json(target.tally);
    entry["decided"] = target.tally.judged_share();
    entry["compared"] = target.tally.compared_share();
    entry["baseline"] = baseline_json(target.tally);
  }
  return json;
}

}  // namespace

Json outcome_json(const Outcome& outcome) {
  Json json = {{"verdict", to_string(outcome.verdict)}, {"message", outcome.message}};
  if (!outcome.evidence().empty()) json["evidence"] = outcome.evidence();
  if (outcome.verdict == Verdict::Mismatch) json["special_values"] = outcome.special_values;
  if (!outcome.aspect.empty()) json["aspect"] = outcome.aspect;
  if (outcome.is_eager) json["blame"] = "eager";
  if (const auto& wrong = outcome.wrong) {
    json["wrong"] = {{"output", wrong->name},         {"index", wrong->index},
                     {"actual", wrong->actual},       {"exact", wrong->exact},
                     {"permitted", wrong->permitted}, {"count", wrong->wrong}};
  }
  if (outcome.needed_terms) {
    Json& terms = json["terms"] = Json::array();
    for (const Term term : *outcome.needed_terms) terms.push_back(to_string(term));
    Json& forms = json["forms"] = Json::array();
    for (const Form form : outcome.needed_forms) forms.push_back(to_string(form));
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
  add_scope(json, outcome);
  return json;
}

Json unclear_json(const std::vector<UnclearPoint>& points) {
  Json json = Json::object();
  for (const UnclearPoint& point : points)
    json["unclear"].push_back({{"point", point.name}, {"note", point.sentence()}});
  return json;
}

std::string report_line(std::string_view type, const Json& fields) {
  Json json = {{"type", type}, {"schema", kSchema}};
  json.update(fields);
  return json_line(json) + "\n";
}

std::string check_line(const CheckReport& report) {
  Json json = {{"case", report.path},
               {"target", report.setup.target},
               {"verdict", to_string(report.outcome.verdict)},
               {"decided", report.outcome.decided()},
               {"elements", report.outcome.elements}};
  if (!report.contract.empty()) json["contract"] = report.contract;
  json["runs"] = report.runs;
  if (report.run) json["run"] = *report.run;
  json["scope"] = scope_of(report.outcome);
  json.update(outcome_json(report.outcome));
  json.update(unclear_json(report.unclear));
  return report_line("check", json);
}

std::string finding_line(const Finding& finding) {
  return report_line("finding", finding_json(finding));
}

std::string summary_line(const CampaignSummary& summary) {
  Json json = totals_json(summary);
  json["fixed"] = Json::array();
  for (const auto& [id, path] : summary.fixed)
    json["fixed"].push_back({{"id", id}, {"case", path.string()}});
  json.update(target_json(summary.targets.front()));
  const TimeSpent& time = summary.time;
  json.update({{"seed", summary.seed},
               {"first_index", summary.first_index},
               {"total_cases", summary.total_cases},
               {"reference_runs", summary.reference_runs},
               {"full", summary.is_full},
               {"unreduced", summary.unreduced},
               {"time",
                {{"starting", time.starting},
                 {"generating", time.generating},
                 {"targets", time.in_targets},
                 {"comparing", time.comparing},
                 {"reducing", time.reducing}}}});
  return report_line("summary", json);
}

std::string totals_line(const CampaignRecord& record) {
  Json json = totals_json(totals_of(record));
  json["streams"] = Json::array();
  for (const Stream& stream : record.streams) {
    json["streams"].push_back(
        {{"seed", stream.seed},
         {"shard", fmt::format("{}/{}", stream.shard.index, stream.shard.count)},
         {"cases", stream.cases()},
         {"next_index", stream.first_unfinished()}});
  }
  return report_line("summary", json);
}

}  // namespace tgauge
