#include "corpus/store/tally_json.h"

#include <nlohmann/json.hpp>

namespace tgauge {
namespace {

Tally::ByDType read_dtypes(const JsonView& json) {
  Tally::ByDType counts{};
  for (const auto& [name, count] : json.members())
    counts[static_cast<size_t>(parse_dtype(name))] = count.integer(0);
  return counts;
}

}  // namespace

Json verdicts_json(const Tally& tally) {
  Json json = Json::object();
  for (size_t i = 0; i < tally.verdicts.size(); ++i) {
    if (tally.verdicts[i] > 0) json[kVerdictNames[i]] = tally.verdicts[i];
  }
  return json;
}

Json dtypes_json(const Tally::ByDType& counts) {
  Json json = Json::object();
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) json[to_string(kAllDTypes[i])] = counts[i];
  }
  return json;
}

Json parts_json(const Tally& tally) {
  Json json = Json::object();
  for (const auto& [part, uses] : tally.parts)
    json[part] = {{"applied", uses.applied}, {"refused", uses.refused}};
  return json;
}

Json baseline_json(const Tally& tally) {
  return {{"asked", tally.baseline_asked},
          {"answered", tally.baseline_answered},
          {"failure", tally.baseline_failure}};
}

Json tally_json(const Tally& tally) {
  Json ops = Json::object();
  for (const auto& [op, counts] : tally.ops) ops[op] = dtypes_json(counts);
  // Pairs, since two reasons that aren't UTF-8 could become one key.
  Json refusals = Json::array();
  for (const auto& [reason, count] : tally.refusals)
    refusals.push_back({{"reason", reason}, {"count", count}});
  return {{"cases", tally.cases},
          {"verdicts", verdicts_json(tally)},
          {"nodes", tally.nodes},
          {"elements", tally.elements},
          {"decided_elements", tally.decided_elements},
          {"judged", tally.judged},
          {"ops", ops},
          {"dtypes", dtypes_json(tally.dtypes)},
          {"refusals", refusals},
          {"parts", parts_json(tally)},
          {"baseline", baseline_json(tally)}};
}

Tally read_tally(const JsonView& json) {
  Tally tally{.cases = json["cases"].integer(0),
              .nodes = json["nodes"].integer(0),
              .elements = json["elements"].integer(0),
              .decided_elements = json["decided_elements"].integer(0),
              .judged = json["judged"].number(),
              .dtypes = read_dtypes(json["dtypes"])};
  for (const auto& [name, count] : json["verdicts"].members())
    tally.verdicts[static_cast<size_t>(parse_verdict(name))] = count.integer(0);
  for (const auto& [op, counts] : json["ops"].members()) tally.ops[op] = read_dtypes(counts);
  for (const JsonView& refusal : json.items("refusals"))
    tally.refusals[refusal["reason"].text()] += refusal["count"].integer(0);
  for (const auto& [part, uses] : json["parts"].members())
    tally.parts[part] = {uses["applied"].integer(0), uses["refused"].integer(0)};
  if (const auto baseline = json.find("baseline")) {
    tally.baseline_asked = (*baseline)["asked"].integer(0);
    tally.baseline_answered = (*baseline)["answered"].integer(0);
    tally.baseline_failure = (*baseline)["failure"].text();
  }
  return tally;
}

}  // namespace tgauge
