#include "targets/linked/registry.h"

#include <algorithm>
#include <cctype>

#include "ir/base/error.h"
#include "targets/table.h"

namespace tgauge {
namespace {

std::vector<LinkedTarget>& registry() {
  static std::vector<LinkedTarget> targets;
  return targets;
}

std::string_view before_colon(std::string_view name) { return name.substr(0, name.find(':')); }

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, is_plain);
}

}  // namespace

void link_target(LinkedTarget target) {
  const std::string name = in_quotes(target.name);
  require(is_plain_name(target.name),
          "run_command_line: can't name a target {}; use letters, digits, - and _", name);
  require(target.make != nullptr, "run_command_line: the target {} needs a `make`", name);
  for (const TargetInfo& other : list_targets()) {
    require(before_colon(other.name) != target.name,
            "run_command_line: there is a target {} already; choose another name", name);
  }
  registry().push_back(std::move(target));
}

const std::vector<LinkedTarget>& linked_targets() { return registry(); }

const LinkedTarget* find_linked_target(std::string_view name) {
  const auto found = std::ranges::find(registry(), before_colon(name), &LinkedTarget::name);
  return found == registry().end() ? nullptr : &*found;
}

}  // namespace tgauge
