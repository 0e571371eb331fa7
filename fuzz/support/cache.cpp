#include "fuzz/support/cache.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "corpus/finding.h"
#include "ir/json/document.h"
#include "targets/options.h"

namespace tgauge::support {
namespace {

/// Raise it when traits or probes change: it is part of each file's name.
constexpr int kCacheFormat = 2;

fs::path user_cache() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" : fs::path();
}

/// Empty if the user has no cache folder.
fs::path file_for(const std::string& target, const std::string& key) {
  if (user_cache().empty()) return {};
  return user_cache() / "tensorgauge/support" / fingerprint(target) /
         (fingerprint(fmt::format("{} {}", kCacheFormat, key)) + ".json");
}

DTypeSet read_dtypes(const std::vector<JsonView>& names) {
  DTypeSet dtypes;
  for (const JsonView& name : names) dtypes = dtypes | DTypeSet{parse_dtype(name.text())};
  return dtypes;
}

Json dtypes_json(DTypeSet dtypes) {
  Json names = Json::array();
  for (const DType dtype : dtypes.members()) names.push_back(to_string(dtype));
  return names;
}

void try_to_write(const fs::path& file, const Json& json) try {
  if (!file.empty()) write_file(file, json_line(json));
} catch (const InputError&) {
  return;
}

}  // namespace

Cache::Cache(const std::string& name, const Compiler& compiler) {
  if (const auto identity = compiler.capabilities().identity())
    file_ = file_for(name, fmt::format("{} {}", product_version(), *identity));
}

std::optional<Gaps> Cache::load() const try {
  const Json json = parse_json(read_file(file_, limits::kJsonBytes));
  const JsonView root(json);
  Gaps gaps{static_cast<int>(root["newest_opset"].integer(1, limits::kNewestOpset))};
  for (const auto& [op, lacked] : root["lacks"].members()) {
    OpGaps& entry = gaps.ops[op] = {read_dtypes(lacked.items("dtypes"))};
    for (const JsonView& trait : lacked.items("traits")) entry.traits.insert(trait.text());
  }
  return gaps;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

void Cache::save(const Gaps& gaps) const {
  Json lacks = Json::object();
  for (const auto& [op, lacked] : gaps.ops)
    lacks[op] = {{"dtypes", dtypes_json(lacked.dtypes)}, {"traits", lacked.traits}};
  try_to_write(file_, {{"newest_opset", gaps.newest_opset}, {"lacks", lacks}});
}

History::History(const std::string& name) {
  // Two projects may each have a "python:adapter.py".
  const fs::path own_file = TargetOptions{.name = name}.argument();
  std::error_code absent;
  const fs::path place = fs::exists(own_file, absent) ? fs::absolute(own_file, absent) : "";
  file_ = file_for(name, "passed " + place.lexically_normal().string());
}

DTypesByOp History::load() const try {
  const Json json = parse_json(read_file(file_, limits::kJsonBytes));
  DTypesByOp passed;
  for (const auto& [op, names] : JsonView(json)["passed"].members())
    passed[op] = read_dtypes(names.items());
  return passed;
} catch (const std::runtime_error&) {
  return {};
}

void History::add(const DTypesByOp& passed) const {
  DTypesByOp all = load();
  for (const auto& [op, dtypes] : passed) all[op] = all[op] | dtypes;
  Json ops = Json::object();
  for (const auto& [op, dtypes] : all) ops[op] = dtypes_json(dtypes);
  try_to_write(file_, {{"passed", ops}});
}

}  // namespace tgauge::support
