#include "corpus/store/counts.h"

#include <algorithm>
#include <sstream>

#include "corpus/store/finding_folder.h"
#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge {
namespace {

// The kinds of source, by how their keys begin. The first release named no sources, so its counts
// are told apart by their findings' cases.
/// "stream SETTINGS SEED SHARD/SHARDS ID"
constexpr std::string_view kStream = "stream ";
/// "case CASES": the one failing case that a finding was reduced from.
constexpr std::string_view kSingle = "case ";
/// "copy SEED INDEX CASES": a copy of what was counted by the stream with that case.
constexpr std::string_view kCopy = "copy ";
/// "counted CASES": no source, but how much of such a finding's count the streams here hold.
constexpr std::string_view kCounted = "counted ";

std::string cases_of(const Finding& stored) {
  const fs::path original = stored.path.parent_path() / "original.json";
  const bool is_readable =
      fs::is_regular_file(original) && fs::file_size(original) <= limits::kJsonBytes;
  const std::string text = is_readable ? read_file(original, limits::kJsonBytes) : "";
  return fingerprint(case_key(stored) + text);
}

std::string last_word(const std::string& key) { return key.substr(key.rfind(' ') + 1); }

bool is_copy_of(const std::string& copy, const std::string& stream) {
  if (!copy.starts_with(kCopy) || !stream.starts_with(kStream)) return false;
  std::string word;
  uint64_t seed = 0;
  uint64_t index = 0;
  uint64_t stream_seed = 0;
  Shard shard;
  char slash = 0;
  std::istringstream(copy) >> word >> seed >> index;
  std::istringstream(stream) >> word >> word >> stream_seed >> shard.index >> slash >> shard.count;
  return seed == stream_seed && shard.count > 0 && index % shard.count == shard.index;
}

}  // namespace

int64_t total_of(const Counts& counts) {
  Counts distinct;
  for (const auto& entry : counts) {
    const auto counted = counts.find(std::string(kCounted) + last_word(entry.first));
    if (counted != counts.end() && entry.second <= counted->second) continue;
    const auto stream = std::ranges::find_if(
        counts, [&](const auto& other) { return is_copy_of(entry.first, other.first); });
    add_counts(distinct, {{stream != counts.end() ? stream->first : entry.first, entry.second}});
  }
  int64_t total = 0;
  for (const auto& [source, count] : distinct) total += count;
  return std::max<int64_t>(total, 1);
}

void add_counts(Counts& counts, const Counts& more) {
  for (const auto& [source, count] : more) counts[source] = std::max(counts[source], count);
}

void take_sightings(Counts& counts, const std::string& id, const std::vector<Stream>& streams) {
  for (const Stream& stream : streams) {
    const auto sighting = stream.sightings.find(id);
    if (sighting == stream.sightings.end()) continue;
    const std::string prefix = fmt::format("{}{} {} {}/{} ", kStream, stream.settings, stream.seed,
                                           stream.shard.index, stream.shard.count);
    const auto is_its = [&](const auto& entry) { return entry.first.starts_with(prefix); };
    const auto is_ahead = [&](const auto& entry) {
      return is_its(entry) && entry.second > sighting->second.count;
    };
    // Another copy of the stream got further than this one.
    if (std::ranges::any_of(counts, is_ahead)) continue;
    // The sighting takes in those of the findings that were merged into this one.
    std::erase_if(counts, is_its);
    counts[prefix + id] = sighting->second.count;
  }
}

Counts counts_of(const Finding& stored, const std::vector<Stream>& streams) {
  const fs::path home = stored.path.parent_path();
  const std::optional<Counts> recorded = recorded_counts(home);
  Counts counts = recorded.value_or(Counts());
  take_sightings(counts, stored.id, streams);
  if (recorded) return counts;
  const std::optional<Origin>& origin = stored.reduced.origin;
  const bool is_a_campaigns = origin || home.parent_path().filename() == "findings";
  if (is_a_campaigns && !counts.empty() && stored.count <= total_of(counts)) {
    counts[std::string(kCounted) + cases_of(stored)] = stored.count;
  } else if (origin && stored.count > 1) {
    counts[fmt::format("{}{} {} {}", kCopy, origin->seed, origin->index, cases_of(stored))] =
        stored.count;
  } else {
    counts[std::string(kSingle) + cases_of(stored)] = stored.count;
  }
  return counts;
}

}  // namespace tgauge
