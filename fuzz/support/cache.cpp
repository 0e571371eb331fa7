#include "fuzz/support/cache.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "corpus/finding.h"
#include "ir/json/document.h"

namespace tgauge::support {
namespace {

/// Raise it when traits or probes change: it is part of each file's name.
constexpr int kCacheFormat = 1;

fs::path user_cache() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" : fs::path();
}

/// Nothing, also if the file is about `other_than`.
std::optional<Gaps> read_gaps(const fs::path& file, const std::string& other_than = {}) try {
  const Json json = parse_json(read_file(file, limits::kJsonBytes));
  const JsonView root(json);
  root.expect_format(kCacheFormat);
  if (root["version"].text() == other_than) return std::nullopt;
  Gaps gaps{static_cast<int>(root["newest_opset"].integer(1, limits::kNewestOpset))};
  for (const auto& [op, lacked] : root["lacks"].members()) {
    OpGaps& entry = gaps.ops[op];
    for (const JsonView& dtype : lacked.items("dtypes"))
      entry.dtypes = entry.dtypes | DTypeSet{parse_dtype(dtype.text())};
    for (const JsonView& trait : lacked.items("traits")) entry.traits.insert(trait.text());
  }
  return gaps;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

Cache::Cache(const std::string& target, std::string version, const std::string& revision)
    : version_(std::move(version)) {
  if (version_.empty() || user_cache().empty()) return;
  const std::string key =
      fmt::format("{} {} {} {}", kCacheFormat, product_version(), version_, revision);
  file_ = user_cache() / "tensorgauge/support" / fingerprint(target) / (fingerprint(key) + ".json");
}

std::optional<Gaps> Cache::current() const {
  return file_.empty() ? std::nullopt : read_gaps(file_);
}

std::optional<Gaps> Cache::previous() const {
  std::error_code error;
  const fs::file_time_type own = fs::last_write_time(file_, error);
  if (error) return std::nullopt;
  std::pair<fs::file_time_type, fs::path> latest(fs::file_time_type::min(), "");
  for (const fs::directory_entry& entry : fs::directory_iterator(file_.parent_path(), error)) {
    const fs::file_time_type time = entry.last_write_time(error);
    if (!error && time < own) latest = std::max(latest, std::pair(time, entry.path()));
  }
  // Under one version, a difference comes from our own way of calling it.
  return read_gaps(latest.second, version_);
}

void Cache::save(const Gaps& gaps) const try {
  if (file_.empty()) return;
  Json lacks = Json::object();
  for (const auto& [op, lacked] : gaps.ops) {
    Json& entry = lacks[op] = {{"dtypes", Json::array()}, {"traits", lacked.traits}};
    for (const DType dtype : lacked.dtypes.members()) entry["dtypes"].push_back(to_string(dtype));
  }
  write_file(file_, json_line({{"format", kCacheFormat},
                               {"version", version_},
                               {"newest_opset", gaps.newest_opset},
                               {"lacks", lacks}}));
} catch (const InputError&) {
  return;
}

}  // namespace tgauge::support
