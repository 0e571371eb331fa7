#include "corpus/store/counts.h"

#include <algorithm>

#include "corpus/store/finding_folder.h"
#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge {
namespace {

/// Stands for the one failing case that a finding was reduced from.
std::string single_source(const Finding& stored) {
  const fs::path original = stored.path.parent_path() / "original.json";
  const bool is_readable =
      fs::is_regular_file(original) && fs::file_size(original) <= limits::kJsonBytes;
  const std::string text = is_readable ? read_file(original, limits::kJsonBytes) : "";
  return "case " + fingerprint(case_key(stored) + text);
}

}  // namespace

int64_t total_of(const Counts& counts) {
  int64_t total = 0;
  for (const auto& [source, count] : counts) total += count;
  return std::max<int64_t>(total, 1);
}

void add_counts(Counts& counts, const Counts& more) {
  for (const auto& [source, count] : more) counts[source] = std::max(counts[source], count);
}

void take_sightings(Counts& counts, const std::string& id, const std::vector<Stream>& streams) {
  for (const Stream& stream : streams) {
    const auto sighting = stream.sightings.find(id);
    if (sighting == stream.sightings.end()) continue;
    // The sighting takes in those of the findings that were merged into this one.
    const std::string prefix = fmt::format("stream {} {} {}/{} ", stream.settings, stream.seed,
                                           stream.shard.index, stream.shard.count);
    std::erase_if(counts, [&](const auto& entry) { return entry.first.starts_with(prefix); });
    counts[prefix + id] = sighting->second.count;
  }
}

Counts counts_of(const Finding& stored, const std::vector<Stream>& streams) {
  const fs::path home = stored.path.parent_path();
  const std::optional<Counts> recorded = recorded_counts(home);
  Counts counts = recorded.value_or(Counts());
  take_sightings(counts, stored.id, streams);
  // A record that names no sources has a count of its own, unless that is a copy of the database's.
  const bool is_a_campaigns = stored.reduced.origin || home.parent_path().filename() == "findings";
  if (!recorded && (counts.empty() || !is_a_campaigns))
    counts[single_source(stored)] = stored.count;
  return counts;
}

}  // namespace tgauge
