#include "ir/case/contract_versions.h"

namespace tgauge {
namespace {

std::string_view stem_of(const Contract& contract) {
  return std::string_view(contract.name).substr(0, contract.name.find('@'));
}

bool is_builtin(const Contract& contract) {
  const Contract* builtin = find_contract(contract.name);
  return builtin != nullptr && *builtin == contract;
}

int version_of(const Contract& builtin) {
  return std::stoi(builtin.name.substr(stem_of(builtin).size() + 1));
}

}  // namespace

bool leaves_version_open(std::string_view name) {
  const Contract* builtin = find_contract(name);
  return builtin != nullptr && builtin->name != name;
}

bool continues(const Contract& later, const Contract& earlier) {
  return later == earlier ||
         (is_builtin(later) && is_builtin(earlier) && stem_of(later) == stem_of(earlier) &&
          version_of(later) > version_of(earlier));
}

Contract version_named(const Contract& current, std::string_view stored_name) {
  const Contract* stored = find_contract(stored_name);
  return stored != nullptr && continues(current, *stored) ? *stored : current;
}

Contract first_version(const Contract& current) {
  return version_named(current, std::string(stem_of(current)) + "@1");
}

}  // namespace tgauge
