#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "ir/case/contract_options.h"
#include "ir/case/contract_versions.h"
#include "ir/case/forms.h"
#include "ir/json/contract_json.h"
#include "reports/json_lines.h"
#include "reports/op_page.h"
#include "targets/builtin/queries.h"
#include "targets/table.h"

namespace tgauge::cli {
namespace {

struct Entry {
  std::string name;
  std::string summary;
  Json details = Json::object();
};

using Entries = std::vector<Entry>;

Entries targets() {
  Entries entries;
  for (const auto& [name, summary] : list_targets())
    entries.push_back({std::string(name), std::string(summary)});
  return entries;
}

Entries ops() {
  Entries entries;
  for (const OpDef* op : all_ops()) {
    const DTypeSet dtypes = op->dtypes_in(limits::kNewestOpset);
    Json details = {{"family", to_string(op->family)},
                    {"primitive", op->primitive.has_value()},
                    {"dtypes", Json::array()},
                    {"attrs", Json::array()}};
    for (const DType dtype : dtypes.members()) details["dtypes"].push_back(to_string(dtype));
    for (const AttrSpec& attr : op->attrs) details["attrs"].push_back(attr.name);
    entries.push_back({std::string(op->name),
                       fmt::format("{}: {}", to_string(op->family), dtypes_text(dtypes)), details});
  }
  return entries;
}

Entries faults() {
  Entries entries;
  for (const builtin::PlantedFault& fault : builtin::planted_faults()) {
    entries.push_back(
        {fault.name,
         fmt::format("{}: {} (on {}, under {}{}{})", fault.stage, fault.summary, fault.target,
                     fault.contract, fault.flags.empty() ? "" : ", with ", fault.flags),
         {{"stage", fault.stage},
          {"target", fault.target},
          {"contract", fault.contract},
          {"flags", fault.flags}}});
  }
  return entries;
}

Entries contracts() {
  Entries entries;
  for (const auto& [contract, summary] : builtin_contracts()) {
    if (!is_newest(contract)) continue;
    entries.push_back({std::string(without_version(contract.name)),
                       fmt::format("{}: {}", contract.name, summary),
                       {{"id", contract.name}, {"contract", contract_json(contract)}}});
  }
  for (const ContractOption& option : contract_options()) {
    const Contract& contract = contract_named(option.name);
    entries.push_back({std::string(option.name),
                       fmt::format("{}: {}", contract.name, option.summary),
                       {{"id", contract.name}, {"contract", contract_json(contract)}}});
  }
  return entries;
}

Entries forms() {
  Entries entries;
  for (const FormDef& def : kForms) {
    Names owners;
    for (const BuiltinContract& builtin : builtin_contracts()) {
      const Contract& contract = builtin.contract;
      if (contract.allows(def.form) && is_newest(contract)) owners.emplace_back(contract.name);
    }
    entries.push_back(
        {std::string(def.name),
         owners.empty() ? "retired" : "in " + join(owners),
         {{"term", def.term ? Json(to_string(*def.term)) : Json()}, {"contracts", owners}}});
  }
  return entries;
}

struct List {
  std::string kind;
  bool markdown = false;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"WHAT", "", "targets, ops, faults, contracts or forms", true}, kind);
    parser.add_switch("--markdown", "For ops: print the manual's page", markdown);
    define_json(parser, json);
  }

  Exit run() const {
    const std::map<std::string, Entries (*)()> kinds = {{"targets", targets},
                                                        {"ops", ops},
                                                        {"faults", faults},
                                                        {"contracts", contracts},
                                                        {"forms", forms}};
    require(kinds.contains(kind),
            "can't list {}; choose from targets, ops, faults, contracts, forms", in_quotes(kind));
    require(!markdown || (kind == "ops" && !json),
            "--markdown only goes with `list ops`, without --json");
    if (markdown) {
      print(op_page());
      return Exit::Clean;
    }
    const Entries entries = kinds.at(kind)();
    size_t width = 0;
    for (const Entry& entry : entries) width = std::max(width, entry.name.size());
    for (const auto& [name, summary, details] : entries) {
      Json fields = {{"name", name}, {"summary", summary}};
      fields.update(details);
      print(json ? report_line(kind.substr(0, kind.size() - 1), fields)
                 : fmt::format("{:<{}}  {}\n", name, width, summary));
    }
    return Exit::Clean;
  }
};

}  // namespace

void add_list(Parser& parser) {
  add_command<List>(parser, "list", "List the targets, ops, planted faults, contracts or forms",
                    "tgauge list ops --json");
}

}  // namespace tgauge::cli
