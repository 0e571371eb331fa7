#include "ir/case/contract_versions.h"

namespace tgauge {
namespace {

bool is_builtin(const Contract& contract) {
  const Contract* builtin = find_contract(contract.name);
  return builtin != nullptr && *builtin == contract;
}

int version_of(const Contract& builtin) {
  return std::stoi(builtin.name.substr(without_version(builtin.name).size() + 1));
}

}  // namespace

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

bool leaves_version_open(std::string_view name) {
  const Contract* builtin = find_contract(name);
  return builtin != nullptr && builtin->name != name;
}

bool is_newest(const Contract& builtin) {
  return contract_named(without_version(builtin.name)).name == builtin.name;
}

bool continues(const Contract& later, const Contract& earlier) {
  return later == earlier || (is_builtin(later) && is_builtin(earlier) &&
                              without_version(later.name) == without_version(earlier.name) &&
                              version_of(later) > version_of(earlier));
}

Contract version_named(const Contract& current, std::string_view stored_name) {
  const Contract* stored = find_contract(stored_name);
  return stored != nullptr && continues(current, *stored) ? *stored : current;
}

Contract first_version(const Contract& current) {
  return version_named(current, std::string(without_version(current.name)) + "@1");
}

}  // namespace tgauge
