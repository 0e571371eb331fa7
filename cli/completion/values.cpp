#include "cli/completion/values.h"

#include <algorithm>

#include "fuzz/generator/policy.h"
#include "ir/case/contract_options.h"
#include "ir/case/contract_versions.h"
#include "lowering/stage.h"
#include "targets/builtin/queries.h"
#include "targets/table.h"

namespace tgauge::cli {
namespace {

template <class Range>
Offer one_of(const Range& names) {
  Offer offer;
  for (const auto& name : names) offer.names.push_back({std::string(name)});
  return offer;
}

Offer targets(const std::string& typed) {
  Offer offer;
  for (const auto& [name, summary] : list_targets()) {
    const bool takes_path = name.ends_with(":FILE.py") || name.ends_with(":PROGRAM");
    const std::string start(takes_path ? name.substr(0, name.find(':') + 1) : name);
    if (takes_path && typed.starts_with(start)) return {{}, Paths::Files, start};
    offer.names.push_back({start, std::string(summary)});
  }
  return offer;
}

Offer faults() {
  Offer offer;
  for (const builtin::PlantedFault& fault : builtin::planted_faults())
    offer.names.push_back({fault.name, fault.summary});
  return offer;
}

Offer contracts() {
  Offer offer{.otherwise = Paths::Files};
  for (const auto& [contract, summary] : builtin_contracts()) {
    if (is_newest(contract))
      offer.names.push_back({std::string(without_version(contract.name)), std::string(summary)});
  }
  for (const ContractOption& option : contract_options())
    offer.names.push_back({std::string(option.name), std::string(option.summary)});
  return offer;
}

Offer ops() {
  Offer offer;
  for (const OpDef* op : all_ops()) offer.names.push_back({std::string(op->name)});
  return offer;
}

Offer dtypes() {
  Offer offer;
  for (const DType dtype : kAllDTypes) offer.names.push_back({std::string(to_string(dtype))});
  return offer;
}

Offer after_last_comma(Offer offer, const std::string& typed) {
  offer.kept = typed.substr(0, typed.rfind(',') + 1);
  return offer;
}

/// Told by what the help calls the value.
Paths paths_for(const ArgumentOutline& argument) {
  const auto mentions = [&](std::string_view word) {
    return (argument.positional + argument.value).find(word) != std::string::npos;
  };
  if (mentions("DIR")) return Paths::Folders;
  const bool is_file = !argument.positional.empty() ||
                       std::ranges::any_of(Names{"FILE", "PATH", "OUT", "SCRIPT"}, mentions);
  return is_file ? Paths::Files : Paths::None;
}

}  // namespace

Offer values_of(const ArgumentOutline& argument, const std::string& typed) {
  const std::string& name = argument.flags.empty() ? argument.positional : argument.flags.back();
  if (name == "--target" || name == "--baseline") return targets(typed);
  if (name == "--fault") return faults();
  if (name == "--contract") return contracts();
  if (name == "--ops" || name == "--exclude-ops") return after_last_comma(ops(), typed);
  if (name == "--dtypes") return after_last_comma(dtypes(), typed);
  if (name == "--stage") return one_of(kStageNames);
  if (name == "--mode") return one_of(kInputModeNames);
  if (name == "--arch") return one_of(Names{"sm_80", "sm_90"});
  if (name == "--format") return one_of(Names{"json", "onnx", "torch", "mlir", "llvm", "ptx"});
  if (name == "WHAT") return one_of(Names{"targets", "ops", "faults", "contracts", "forms"});
  return {.otherwise = paths_for(argument)};
}

}  // namespace tgauge::cli
